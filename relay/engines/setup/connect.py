"""Connect coding tools, git and GitHub Actions to relay through the project's own settings."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from relay import agents
from relay.agents.base import CodingTool
from relay.agents.settings import Setting
from relay.documents import json_text, marked_block
from relay.engines import arguments
from relay.engines.result import Result
from relay.engines.setup import night_workflow, toml_settings, tool_settings
from relay.errors import RelayError
from relay.projection import scaffold, templates
from relay.state import layout
from relay.state.edit import Edit, editing
from relay.state.project import Project, Root, open_project
from relay.workspace import files
from relay.workspace.destroy import Destroyer

NAMES = (*agents.NAMES, "git", "actions")

# The new text of each file; None for a file that is to be deleted.
Texts = dict[str, str | None]


@dataclass(frozen=True)
class Connected(Result):
    """The outcome of `connect`. `trust` is what a person must still do in each tool."""

    tools: tuple[str, ...]
    changed: tuple[str, ...]
    trust: dict[str, str]
    removed: bool
    dry_run: bool


@dataclass(frozen=True)
class _HookChange:
    """What was done about git's pre-commit hook."""

    changed: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()


def connect(
    root: Root, tools: Sequence[str] = (), *, dry_run: bool = False, remove: bool = False
) -> Connected:
    """Add relay to the settings of some tools or, with `remove`, take it out.

    With no tools named: those that the project shows signs of, or with `remove` all.
    """
    project = open_project(root)
    names = _chosen_names(project, tools, remove=remove)
    with editing(project) as edit:
        texts = disconnected(edit, names) if remove else _connected(edit, names)
        notices = _connect_actions(edit, texts) if "actions" in names and not remove else []
        changes = {name: text for name, text in texts.items() if text != edit.text(name)}
        if "git" not in names:
            hook = _HookChange()
        elif remove:
            hook = _disconnect_git(edit, dry_run=dry_run)
        else:
            hook = _connect_git(edit)
        if dry_run:
            edit.discard()
        else:
            notices += _keep_edited_workflow(edit, changes)
            apply_texts(edit, changes)

    trust = {}
    if not remove:
        trust = {tool.name: tool.trust for tool in _coding_tools(names)}
        if "actions" in names:
            trust["actions"] = night_workflow.steps_for_a_person(project)
    return Connected(
        tools=tuple(names),
        changed=(*changes, *hook.changed),
        trust=trust,
        removed=remove,
        dry_run=dry_run,
        notices=(*notices, *hook.notices),
    )


def _chosen_names(project: Project, given: Sequence[str], *, remove: bool) -> list[str]:
    for name in given:
        arguments.choice("The tool", name, NAMES)
    if given:
        return list(dict.fromkeys(given))
    if remove:
        return list(NAMES)
    return _names_in_use(project)


def _names_in_use(project: Project) -> list[str]:
    names = []
    for tool in agents.all_tools():
        if any((project.root / sign).exists() for sign in tool.signs):
            names.append(tool.name)
    if not names:
        raise RelayError(
            "The project shows no sign of a coding tool.", f"Name one: {', '.join(NAMES)}."
        )
    return names


def _coding_tools(names: Sequence[str]) -> list[CodingTool]:
    return [agents.named(name) for name in names if name in agents.NAMES]


def _connected(edit: Edit, names: Sequence[str]) -> Texts:
    """Each settings file as it is to be with these tools."""
    users_paths = edit.run_state.before_connecting.read() or {}
    texts: Texts = {}
    for tool in _coding_tools(names):
        settings = tool_settings.settings_of(edit, tool)
        for setting in settings:
            file = setting.file
            original = edit.text(file)
            # Remember what the user had, so that disconnecting leaves exactly that.
            if "relay" not in (original or ""):
                in_file = [other for other in settings if other.file == file]
                users_paths[file] = tool_settings.present_paths(original, in_file)
            text = texts.get(file, original)
            texts[file] = tool_settings.added(text, setting)
        for hook in tool_settings.unwanted_hooks(edit, tool):
            kept = users_paths.get(hook.file, [])
            texts[hook.file] = tool_settings.removed(texts[hook.file] or "", [hook], kept)
        if server := tool.toml_server:
            texts[server.file] = toml_settings.with_server(edit.text(server.file), server)
    edit.store(edit.run_state.before_connecting, users_paths)
    return texts


def disconnected(edit: Edit, tools: Sequence[str]) -> Texts:
    """Each settings file as it is to be without these tools."""
    users_paths = edit.run_state.before_connecting.read() or {}
    texts: Texts = {}
    for file, settings in _settings_to_remove(edit, tools).items():
        if "relay" in edit.loose_text(file):
            text = edit.text(file) or ""
            texts[file] = tool_settings.removed(text, settings, users_paths.get(file, []))
    for tool in _coding_tools(tools):
        server = tool.toml_server
        if server and marked_block.START in edit.loose_text(server.file):
            texts[server.file] = marked_block.without_block(edit.text(server.file) or "") or None
    night = layout.NIGHT_WORKFLOW
    # Deleting a name that is a link would delete the file that it leads to.
    if "actions" in tools and edit.inside(night) == night and scaffold.is_ours(edit.raw(night)):
        texts[night] = None
    return texts


def _connect_actions(project: Project, texts: Texts) -> list[str]:
    """Add the nightly workflow to `texts`, unless a person has edited it. Return notices.

    Claims become shared too, or people's clones would neither see the night's work nor its ids.
    """
    night = layout.NIGHT_WORKFLOW
    if not project.manifest.claims_remote:
        manifest = project.text(layout.MANIFEST) or "{}"
        texts[layout.MANIFEST] = json_text.with_value(manifest, ("claims", "remote"), "origin")
    if (existing := project.text(night)) and not night_workflow.is_unedited(existing):
        return [f"{night} has your edits, so it is kept. For a new one, delete it and repeat this."]
    texts[night] = night_workflow.workflow_text(project)
    if project.repo and project.repo.is_ignored(night):
        return [f"git ignores {night}, so add it with `git add --force {night}`."]
    return []


def _keep_edited_workflow(edit: Edit, changes: Texts) -> list[str]:
    """Save a nightly workflow that a person has edited before it is deleted. Return notices."""
    night = layout.NIGHT_WORKFLOW
    if night not in changes or night_workflow.is_unedited(edit.text(night) or ""):
        return []
    destroyer = edit.destroyer()
    if content := edit.raw(night):
        destroyer.keep_content(night, content)
    return list(destroyer.notices)


def _settings_to_remove(project: Project, names: Sequence[str]) -> dict[str, list[Setting]]:
    """These tools' settings by file, less those that a tool which stays connected needs."""
    still_needed = []
    for tool in agents.all_tools():
        if tool.name not in names and tool_settings.is_connected(project, tool):
            still_needed += tool_settings.settings_of(project, tool)

    by_file: dict[str, list[Setting]] = {}
    for tool in _coding_tools(names):
        for setting in tool_settings.settings_of(project, tool):
            in_file = by_file.setdefault(setting.file, [])
            if setting not in still_needed:
                in_file.append(setting)
        for hook in tool_settings.unwanted_hooks(project, tool):
            by_file[hook.file].append(hook)
    return by_file


def apply_texts(edit: Edit, texts: Texts, destroyer: Destroyer | None = None) -> None:
    """Write and delete files, and remove the folders that this empties.

    With a `destroyer`, whatever they held that is not committed is saved first.
    """
    deleted = []
    for name, text in texts.items():
        if text is None:
            edit.delete(name)
            deleted.append(name)
        else:
            edit.write(name, text)
    if destroyer:
        edit.keep_replaced(destroyer, [name for name in texts if layout.BACKUP_MARK not in name])
    edit.apply()
    for name in deleted:
        files.remove_empty_folders_above(edit.root / (edit.inside(name) or name), edit.root)


def own_git_hook(project: Project) -> Path | None:
    """The pre-commit hook, if relay wrote it."""
    if project.checkout is None:
        return None
    path = project.checkout.common_dir / "hooks" / "pre-commit"
    return path if scaffold.is_ours(files.read_bytes(path)) else None


def remove_git_hook(edit: Edit, hook: Path, destroyer: Destroyer) -> None:
    content = hook.read_bytes()
    if content != _hook_script(edit):  # The user has added lines of their own.
        destroyer.keep_content("git-hooks/pre-commit", content)
    edit.put(hook, None)


def _connect_git(edit: Edit) -> _HookChange:
    if own_git_hook(edit):
        return _HookChange()
    repo = edit.require_repo()
    path = repo.checkout.common_dir / "hooks" / "pre-commit"
    if path.exists() or repo.config("core.hooksPath"):
        line = "relay verify --fast"
        if repo.prefix:
            line += f" --root {_quoted_folder(edit)}"
        notice = f"Your hooks are left as they are. Add this line to your pre-commit hook: {line}"
        return _HookChange(notices=(notice,))
    edit.put(path, _hook_script(edit), 0o755)
    return _HookChange(changed=(str(path),))


def _disconnect_git(edit: Edit, *, dry_run: bool) -> _HookChange:
    hook = own_git_hook(edit)
    if hook is None:
        return _HookChange()
    destroyer = edit.destroyer()
    if not dry_run:
        remove_git_hook(edit, hook, destroyer)
    return _HookChange(changed=(str(hook),), notices=tuple(destroyer.notices))


def _hook_script(project: Project) -> bytes:
    # Never the project's override of the template: a clone must not choose what git runs.
    source = templates.built_in("pre-commit")
    return templates.render_source(source, "hook", folder=_quoted_folder(project)).encode()


def _quoted_folder(project: Project) -> str:
    """The project's folder as seen from the top of the checkout, where git runs hooks."""
    prefix = project.repo.prefix if project.repo else ""
    return shlex.quote(f"./{prefix}")
