"""Before a tool runs: keep agents off other claims' paths, and away from `relay approve`."""

import json
import os
import re

from relay.hooks.event import Event, nearest_project

_EDITORS = ("edit", "write", "create", "replace", "patch", "delete")
_PATH_KEYS = ("file_path", "filePath", "path", "notebook_path", "absolute_path", "target_file")
_RUNS_A_STRING = ("-c", "-lc", "-ic", "-qc", "-qec", "-Command", "/c", "eval", "send-keys")


def objection(event: Event) -> str | None:
    given = event.tool_input
    command = (
        given.get("command") or given.get("cmd") or given.get("patch") or given.get("input") or ""
    )
    command = " ".join(map(str, command)) if isinstance(command, list) else str(command)
    is_edit = any(word in event.tool_name for word in _EDITORS) or (
        event.name == "edit" and not event.tool_name
    )
    if not is_edit:
        if "approve" in command and _runs_approve(command):
            return (
                "Only a person may run `relay approve`. Ask the user to run it in their terminal."
            )
        return None
    paths = [given[key] for key in _PATH_KEYS if isinstance(given.get(key), str)]
    if "*** " in command:
        paths += re.findall(r"(?m)^\*\*\* (?:\w+ File|Move to): (.+)", command)
    for path in (os.path.realpath(os.path.join(event.folder, one.strip())) for one in paths):
        if (root := nearest_project(path)) and _may_be_owned(root, path):
            from relay.hooks.session import owner_objection

            if reason := owner_objection(event, root, path):
                return reason
    return None


def _runs_approve(command: str) -> bool:
    """Whether a command line runs it, as opposed to mentioning it in a message."""
    import shlex

    lexer = shlex.shlex(command, posix=True, punctuation_chars="();<>|&`")
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        words = command.split()
    return any(
        (os.path.basename(before) in ("relay", "relay.exe") and word == "approve")
        or (
            "approve" in word
            and word != command
            and (before in _RUNS_A_STRING or "$(" in word)
            and _runs_approve(word)
        )
        for before, word in zip(["", *words], words, strict=False)
    )


def _may_be_owned(root: str, path: str) -> bool:
    """A quick look at the lock files, which can only say "no" or "look properly"."""
    state = os.path.join(_in_main_checkout(root), ".relay")
    if os.path.exists(os.path.join(state, "run", "remote.json")):
        return True
    folder, relative = os.path.join(state, "claims"), path.replace(os.sep, "/")
    names = os.listdir(folder) if os.path.isdir(folder) else []
    for name in (one for one in names if one.endswith(".lock")):
        if not os.path.isfile(os.path.join(folder, name)):
            continue  # A link to a device would be read for ever.
        with open(os.path.join(folder, name), "rb") as stream:
            content = stream.read()
        for glob in json.loads(content)["owns"] if b'"owns"' in content else ():
            if all(piece in relative for piece in re.split(r"\[.*?\]|[*?/\\!]", glob)):
                return True
    return False


def _in_main_checkout(root: str) -> str:
    """`Project.main_root`, without the imports that it takes."""
    top = root
    while not os.path.exists(marker := os.path.join(top, ".git")):
        if top == (parent := os.path.dirname(top)):
            return root
        top = parent
    if os.path.isdir(marker):
        return root
    with open(marker, "rb") as stream:
        git_dir = os.path.join(top, os.fsdecode(stream.read().removeprefix(b"gitdir:").strip()))
    if not os.path.exists(os.path.join(git_dir, "commondir")):
        return root  # A submodule.
    common = os.path.dirname(os.path.dirname(os.path.realpath(git_dir)))
    main = os.path.dirname(common) if os.path.basename(common) == ".git" else common
    return os.path.join(main, os.path.relpath(root, top))
