"""Before a tool runs: keep agents off other claims' paths, and away from a person's commands."""

import json
import os
import re

from relay.hooks.event import Event, nearest_project, state_folder

_FOR_A_PERSON = ("approve", "reject", "review --each")
_EDITING_WORDS = ("edit", "write", "create", "replace", "patch", "delete")
_COMMAND_KEYS = ("command", "cmd", "patch", "input")
_PATH_KEYS = ("file_path", "filePath", "path", "notebook_path", "absolute_path", "target_file")
# What follows one of these words is itself a command line.
_RUNS_A_STRING = ("-c", "-lc", "-ic", "-qc", "-qec", "-Command", "/c", "eval", "send-keys")


def objection(event: Event) -> str | None:
    """Why the call must be refused, or None if it may go ahead."""
    if _is_edit(event):
        return _objection_to_edit(event)
    command = _command_of(event)
    if event.tool_name == "powershell":  # There a backslash parts folders, and escapes nothing.
        command = command.replace("\\", "/")
    for name, *flags in map(str.split, _FOR_A_PERSON):
        if name in command and _runs(name, flags, command):
            return (
                f"Only a person may run `{' '.join(('relay', name, *flags))}`. "
                "Ask the user to run it in their terminal."
            )
    return None


def _is_edit(event: Event) -> bool:
    if not event.tool_name:
        return event.name == "edit"
    return any(word in event.tool_name for word in _EDITING_WORDS)


def _command_of(event: Event) -> str:
    """The shell command, or the text of the patch."""
    arguments = event.tool_input
    for key in _COMMAND_KEYS:
        if command := arguments.get(key):
            if isinstance(command, list):
                return " ".join(map(str, command))
            return str(command)
    return ""


def _objection_to_edit(event: Event) -> str | None:
    for name in _edited_files(event):
        path = os.path.realpath(os.path.join(event.folder, name.strip()))
        root = nearest_project(path)
        if root and _may_be_owned(root, path):
            from relay.hooks.session import owner_objection

            if reason := owner_objection(event, root, path):
                return reason
    return None


def _edited_files(event: Event) -> list[str]:
    arguments = event.tool_input
    names = [arguments[key] for key in _PATH_KEYS if isinstance(arguments.get(key), str)]
    # apply_patch names its files inside the patch, as in "*** Update File: src/a.py".
    patch = _command_of(event)
    if "*** " in patch:
        names += re.findall(r"(?m)^\*\*\* (?:\w+ File|Move to): (.+)", patch)
    return names


def _runs(name: str, flags: list[str], command: str) -> bool:
    """Whether a command line runs `relay NAME` with the flags, and does not just mention it."""
    previous, words = "", _shell_words(command)
    for position, word in enumerate(words):
        is_the_command = word == name and os.path.basename(previous) in ("relay", "relay.exe")
        if is_the_command and all(flag in words[position:] for flag in flags):
            return True
        is_inner_command = word != command and (previous in _RUNS_A_STRING or "$(" in word)
        if is_inner_command and name in word and _runs(name, flags, word):
            return True
        previous = word
    return False


def _shell_words(command: str) -> list[str]:
    import shlex

    lexer = shlex.shlex(command, posix=True, punctuation_chars="();<>|&`")
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:  # An unclosed quote.
        return command.split()


def _may_be_owned(root: str, path: str) -> bool:
    """A quick look at the lock files. False is certain; True calls for the full check."""
    state = state_folder(root)
    if os.path.exists(os.path.join(state, "run", "remote.json")):
        return True  # Other clones' claims have no lock file here.
    posix_path = path.replace(os.sep, "/")
    for glob in _owned_globs(os.path.join(state, "claims")):
        literal_parts = re.split(r"\[.*?\]|[*?/\\!]", glob)
        if all(part in posix_path for part in literal_parts):
            return True
    return False


def _owned_globs(claims_folder: str) -> list[str]:
    if not os.path.isdir(claims_folder):
        return []
    globs = []
    for name in os.listdir(claims_folder):
        lock = os.path.join(claims_folder, name)
        # Only regular files: a link to a device would be read for ever.
        if not name.endswith(".lock") or not os.path.isfile(lock):
            continue
        with open(lock, "rb") as stream:
            content = stream.read()
        if b'"owns"' not in content:
            continue
        try:
            globs += json.loads(content)["owns"]
        except ValueError:
            continue  # A damaged lock owns nothing.
    return globs
