"""Copy a team's templates and rules into `.relay/templates/`."""

import os
import tempfile
from pathlib import Path

from relay import secrets
from relay.documents import json_text
from relay.documents.git_urls import is_git_url
from relay.documents.manifest import ENTRY_FILES
from relay.errors import Refused, RelayError
from relay.projection import entry_files
from relay.state import layout
from relay.state.edit import Edit
from relay.state.written_settings import remember_written
from relay.workspace import files
from relay.workspace.clutter import without_clutter
from relay.workspace.git import Git
from relay.workspace.outward_links import require_no_outward_link

# The names that the last copy brought, so that one which the source has dropped goes too.
_COPIED = f"{layout.TEMPLATES}/.copied"
_PLAIN_TEMPLATES = ("rules.md", *layout.CORE_FILES, *ENTRY_FILES)


def copy_templates(edit: Edit, given: str | None) -> list[str]:
    """Copy the templates of the given source, or of the remembered one. Return notices."""
    source = given or edit.manifest.templates_from
    if not source:
        return []
    # A path that was typed starts from the current folder; a remembered one from the project.
    base = Path() if given else edit.main_root
    try:
        templates = _fetch(source, base)
    except RelayError as error:
        if given:
            raise
        return [f"The shared templates were not refreshed. {error.message}"]

    contents = {f"{layout.TEMPLATES}/{name}": content for name, content in templates.items()}
    contents[_COPIED] = "".join(f"{name}\n" for name in sorted(templates)).encode()
    draft = edit.overlaid(contents)
    for name in edit.manifest.entry_files:
        entry_files.projection(draft, name, None)  # A broken template stops us before any write.
    if given:
        contents[layout.MANIFEST] = _manifest_with_source(edit, given)
    return _replace_copies(edit, contents)


def _manifest_with_source(edit: Edit, source: str) -> bytes:
    text = edit.text(layout.MANIFEST) or "{}"
    text = json_text.with_value(text, ("templatesFrom",), _portable(edit, source))
    return files.encode_like(text, edit.raw(layout.MANIFEST))


def _replace_copies(edit: Edit, contents: dict[str, bytes]) -> list[str]:
    """Write the files, and delete the last copy's files that are not among them."""
    planned: dict[str, bytes | None] = {}
    for name in edit.loose_text(_COPIED).split("\n"):
        if name:
            planned[f"{layout.TEMPLATES}/{Path(name).name}"] = None
    planned.update(contents)

    written = {}
    left_alone = []
    for name, content in planned.items():
        if name != layout.MANIFEST and edit.inside(name) != name:
            left_alone.append(f"{name} is a link, or lies behind one, so relay left it alone.")
        else:
            edit.write_bytes(name, content)
            written[name] = content
    destroyer = edit.destroyer()
    edit.keep_replaced(destroyer, written.keys() - {layout.MANIFEST, _COPIED})
    remember_written(edit, {name: written[name] for name in edit.written if name in written})
    return [*destroyer.notices, *left_alone]


def _fetch(source: str, base: Path) -> dict[str, bytes]:
    """The templates in a folder or a git repository, by their names."""
    if not is_git_url(source):
        require_no_outward_link(base, base / source)
        return _read(base / Path(source).expanduser(), source)
    url = source.removeprefix("git+")
    if (base / source).is_dir():
        url = str((base / source).resolve())
    with tempfile.TemporaryDirectory(prefix="relay-templates-", ignore_cleanup_errors=True) as temp:
        clone = Path(temp)
        if error := Git(clone).talk("clone", "--quiet", "--depth=1", "--", url, ".", patience=4):
            raise Refused(
                f"The templates could not be cloned: {error}", "Check the URL and your access."
            )
        return _read(clone, source)


def _read(top: Path, source: str) -> dict[str, bytes]:
    templates = {}
    for path in without_clutter(_templates_folder(top).glob("*")):
        if path.suffix != ".j2" and path.name not in _PLAIN_TEMPLATES:
            continue
        # A link that leads out of the source could copy any file of this machine.
        if path.is_file() and path.resolve().is_relative_to(top.resolve()):
            templates[path.name] = files.read_bytes(path, files.MEGABYTE) or b""
    if not templates:
        raise RelayError(
            f"{secrets.without_password(source)} holds no rules.md and no template.",
            "Add rules.md or AGENTS.md.j2 there.",
        )
    for name, content in templates.items():
        if secret := next(secrets.find(files.decode(content, name)), None):
            raise Refused(f"The shared {name} holds {secret[1]}.", "Remove it there.")
    return templates


def _templates_folder(top: Path) -> Path:
    for folder in (top / layout.TEMPLATES, top / "templates"):
        if folder.is_dir():
            return folder
    return top


def _portable(edit: Edit, source: str) -> str:
    """The source as the manifest may hold it: with no password, and no path of this machine's."""
    path = Path(source.removeprefix("file://")).expanduser()
    if path.exists():
        return Path(os.path.relpath(path.resolve(), edit.main_root)).as_posix()
    return secrets.without_password(source)
