"""Connect coding tools, and git, to relay through the project's own settings."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from relay.agents.settings import TOOLS
from relay.documents import marked_block
from relay.engines import arguments
from relay.engines.result import Result
from relay.engines.setup import tool_settings
from relay.errors import RelayError
from relay.projection import scaffold, templates
from relay.state import layout
from relay.state.edit import Edit, editing
from relay.state.project import Project, Root, open_project
from relay.workspace import files
from relay.workspace.destroy import Destroyer

NAMES = (*TOOLS, "git")


@dataclass(frozen=True)
class Connected(Result):
    """`trust` is what a person must still do in each tool."""

    tools: tuple[str, ...]
    changed: tuple[str, ...]
    trust: dict[str, str]
    removed: bool
    dry_run: bool


def connect(
    root: Root, tools: Sequence[str] = (), *, dry_run: bool = False, remove: bool = False
) -> Connected:
    """With no tools named: those that the project shows signs of, or with `remove` all."""
    project = open_project(root)
    names = list(dict.fromkeys(arguments.choice("The tool", name, NAMES) for name in tools))
    names = names or ([*NAMES] if remove else _in_use(project))
    with editing(project) as edit:
        texts = disconnected(edit, names) if remove else _connected(edit, names)
        texts = {name: text for name, text in texts.items() if text != edit.text(name)}
        notices, hook = _git_hook(edit, remove, dry_run) if "git" in names else ([], [])
        if dry_run:
            edit.discard()
        else:
            apply_texts(edit, texts)
    trust = {} if remove else {name: TOOLS[name].trust for name in names if name in TOOLS}
    return Connected((*names,), (*texts, *hook), trust, remove, dry_run, notices=tuple(notices))


def disconnected(edit: Edit, tools: Sequence[str]) -> dict[str, str | None]:
    """Each settings file as it is to be without these tools; None if it is to go."""
    before = edit.run_state.before_connecting.read() or {}
    staying = [one for one in TOOLS if one not in tools and tool_settings.is_connected(edit, one)]
    needed = [setting for tool in staying for setting in tool_settings.settings_of(edit, tool)]
    going = [s for tool in tools if tool in TOOLS for s in tool_settings.settings_of(edit, tool)]
    texts: dict[str, str | None] = {}
    for name in dict.fromkeys(setting.file for setting in going):
        if "relay" in edit.loose_text(name):
            own = [one for one in going if one.file == name and one not in needed]
            texts[name] = tool_settings.removed(edit.text(name) or "", own, before.get(name, []))
    for name in (TOOLS[tool].toml for tool in tools if tool in TOOLS and TOOLS[tool].toml):
        if marked_block.START in edit.loose_text(name):
            texts[name] = marked_block.without_block(edit.text(name) or "") or None
    return texts


def apply_texts(
    edit: Edit, texts: dict[str, str | None], destroyer: Destroyer | None = None
) -> None:
    """Write and delete files, and remove the folders that this empties.

    With a `destroyer`, whatever they held that is not committed is saved first.
    """
    for name, text in texts.items():
        if text is None:
            edit.delete(name)
        else:
            edit.write(name, text)
    if destroyer:
        edit.keep_replaced(destroyer, [name for name in texts if layout.BACKUP_MARK not in name])
    edit.apply()
    for name in (name for name, text in texts.items() if text is None):
        files.remove_empty_folders_above(edit.root / (edit.inside(name) or name), edit.root)


def remove_git_hook(edit: Edit, hook: Path, destroyer: Destroyer) -> None:
    content = hook.read_bytes()
    if content != _hook_script(edit):  # The user has added lines of their own.
        destroyer.keep_content("git-hooks/pre-commit", content)
    edit.put(hook, None)


def _hook_script(project: Project) -> bytes:
    prefix = project.repo.prefix if project.repo else ""
    # Never the project's override of it: a clone must not choose what git runs.
    source = templates.built_in("pre-commit")
    return templates.render_source(source, "hook", folder=shlex.quote(f"./{prefix}")).encode()


def own_git_hook(project: Project) -> Path | None:
    path = project.checkout.common_dir / "hooks" / "pre-commit" if project.checkout else None
    return path if path and scaffold.is_ours(files.read_bytes(path)) else None


def _in_use(project: Project) -> list[str]:
    used = [
        name for name, tool in TOOLS.items() if any((project.root / s).exists() for s in tool.signs)
    ]
    if not used:
        raise RelayError(
            "The project shows no sign of a coding tool.", f"Name one: {', '.join(NAMES)}."
        )
    return used


def _connected(edit: Edit, tools: Sequence[str]) -> dict[str, str | None]:
    before = edit.run_state.before_connecting.read() or {}
    texts: dict[str, str | None] = {}
    for tool in (tool for tool in tools if tool in TOOLS):
        settings = tool_settings.settings_of(edit, tool)
        for setting in settings:
            name, original = setting.file, edit.text(setting.file)
            if "relay" not in (original or ""):
                before[name] = tool_settings.present_paths(
                    original, [s for s in settings if s.file == name]
                )
            texts[name] = tool_settings.added(texts.get(name, original), setting)
        if toml := TOOLS[tool].toml:
            texts[toml] = tool_settings.toml_added(edit.text(toml), toml)
    edit.store(edit.run_state.before_connecting, before)
    return texts


def _git_hook(edit: Edit, remove: bool, dry_run: bool) -> tuple[list[str], list[str]]:
    """Notices, and the files changed."""
    own = own_git_hook(edit)
    if remove and own:
        destroyer = edit.destroyer()
        if not dry_run:
            remove_git_hook(edit, own, destroyer)
        return destroyer.notices, [str(own)]
    if remove or own:
        return [], []
    repo = edit.require_repo()
    path, folder = (
        repo.checkout.common_dir / "hooks" / "pre-commit",
        shlex.quote(f"./{repo.prefix}"),
    )
    if path.exists() or repo.config("core.hooksPath"):
        line = f"relay verify --fast --root {folder}" if repo.prefix else "relay verify --fast"
        notice = f"Your hooks are left as they are. Add this line to your pre-commit hook: {line}"
        return [notice], []
    edit.put(path, _hook_script(edit), 0o755)
    return [], [str(path)]
