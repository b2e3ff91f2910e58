"""What AGENTS.md, CLAUDE.md and GEMINI.md should hold, and where each really lies."""

import posixpath
import re
from dataclasses import dataclass

from relay.documents.entry_file import EntryFile, user_region
from relay.documents.manifest import ENTRY_FILES
from relay.documents.markdown import newline_of
from relay.projection import templates
from relay.state import layout
from relay.state.view import ProjectView

# How many bytes of AGENTS.md Codex reads.
CODEX_CAP = 32768
SHARED_RULES = f"{layout.TEMPLATES}/rules.md"

# Without symlinks, as on Windows, git checks a link out as a file that holds only its target.
_LINK_TEXT = re.compile(rb"[^\s@]{1,255}\.(md|mdc|txt)|[\w./-]*\.\w+rules", re.IGNORECASE)


@dataclass(frozen=True)
class Target:
    """An entry file's name, and the path of the file that holds its text once links are followed.

    With no `path`, `skipped` says why. `is_shared` means that an earlier entry file has that path.
    """

    name: str
    path: str | None
    skipped: str = ""
    is_shared: bool = False


def targets(project: ProjectView) -> list[Target]:
    """Where each of the manifest's entry files lies. No two targets have the same path."""
    found = []
    names_by_path: dict[str, str] = {}
    for name in project.manifest.entry_files:
        target = _locate(project, name)
        if target.path in names_by_path:
            reason = f"is the same file as {names_by_path[target.path]}"
            target = Target(name=name, path=None, skipped=reason, is_shared=True)
        elif target.path:
            names_by_path[target.path] = name
        found.append(target)
    return found


def left_alone(project: ProjectView) -> list[str]:
    """Return a notice for each entry file that relay does not write, with the reason."""
    skipped = [target for target in targets(project) if not target.path]
    return [f"{target.name} {target.skipped}, so relay left it alone." for target in skipped]


def projection(project: ProjectView, name: str, existing: str | None) -> EntryFile:
    """The entry file as it should be, keeping all of the existing text that is the user's."""
    template = name
    if name not in ENTRY_FILES and not templates.override(project, name):
        template = "AGENTS.md"
    shared_rules = (project.text(SHARED_RULES) or "").strip()
    # A clone's folder name may differ, so only the manifest may name the project here.
    title = " ".join(project.manifest.project_name.split())[:80]
    generated = templates.render(project, template, title=title, shared_rules=shared_rules)

    own_template = templates.override(project, template) or ""
    inputs = "\n".join((title, project.language, shared_rules, own_template))
    above, kept = _user_parts(existing or "")
    return EntryFile.generate(
        generated=generated, inputs=inputs.replace("\r\n", "\n"), kept=kept, above=above
    )


def projected_text(project: ProjectView, name: str, existing: str | None) -> str:
    """The file's text after a sync. It is the existing text whenever that is up to date."""
    wanted = projection(project, name, existing)
    text = existing or ""
    current = EntryFile.parse(text)
    if current and current.marker == wanted.marker and current.is_untouched:
        return text
    if current and current.reads_like(wanted):
        return text
    return wanted.text(newline_of(text))


def _user_parts(existing: str) -> tuple[str, str]:
    """What goes above the generated part, and below. A file that has none goes below it whole."""
    current = EntryFile.parse(existing)
    if current is None:
        return "", user_region(existing)
    if current.kept:
        return current.above, current.kept
    return current.above, user_region().replace("\n", newline_of(existing))


def _locate(project: ProjectView, name: str) -> Target:
    is_link = project.tree.is_link(name)
    if project.tree.is_folder(name):
        return Target(name=name, path=None, skipped="is a folder")

    path = name
    if not is_link:
        content = project.raw(name) or b""
        if _LINK_TEXT.fullmatch(content):
            path = posixpath.join(posixpath.dirname(name), content.decode(errors="replace"))
            is_link = True

    real_path = project.inside(path)
    if real_path is None:
        return Target(name=name, path=None, skipped="is a link that leads outside the project")
    # Another entry file need not exist yet, since a sync will write it.
    leads_to_entry_file = real_path != name and real_path in project.manifest.entry_files
    if is_link and not project.tree.is_file(real_path) and not leads_to_entry_file:
        return Target(name=name, path=None, skipped="is a link that leads nowhere")
    return Target(name=name, path=real_path)
