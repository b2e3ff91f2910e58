"""Copy a team's templates and rules into `.relay/templates/`."""

import os
import tempfile
from pathlib import Path

from relay import secrets
from relay.documents import json_text
from relay.errors import Refused, RelayError
from relay.exchange.git_store import is_git_url
from relay.projection import entry_files
from relay.state import layout
from relay.state.edit import Edit
from relay.state.written import remember_written
from relay.workspace import files
from relay.workspace.git import Git

# The names that the last copy brought, so that one which the source has dropped goes too.
_COPIED = f"{layout.TEMPLATES}/.copied"


def copy_templates(edit: Edit, given: str | None) -> list[str]:
    """From a newly named source, or else from the remembered one if it can be had."""
    if not (source := given or edit.manifest.templates_from):
        return []
    try:
        found = _fetch(source, Path() if given else edit.main_root)
    except RelayError as error:
        if given:
            raise
        return [f"The shared templates were not refreshed. {error.message}"]
    contents = {f"{layout.TEMPLATES}/{name}": content for name, content in found.items()}
    contents[_COPIED] = "".join(f"{name}\n" for name in sorted(found)).encode()
    draft = edit.overlaid(contents)
    for name in edit.manifest.entry_files:
        entry_files.projection(draft, name, None)  # A broken template stops us before any write.
    if given:
        text = json_text.with_value(
            edit.text(layout.MANIFEST) or "{}", ("templatesFrom",), _portable(edit, given)
        )
        contents[layout.MANIFEST] = files.encode_like(text, edit.raw(layout.MANIFEST))
    dropped = [
        f"{layout.TEMPLATES}/{Path(name).name}"
        for name in edit.loose_text(_COPIED).split("\n")
        if name
    ]
    written = {**dict.fromkeys(dropped), **contents}
    linked = [name for name in written if name != layout.MANIFEST and edit.inside(name) != name]
    written = {name: content for name, content in written.items() if name not in linked}
    for name, content in written.items():
        edit.write_bytes(name, content)
    destroyer = edit.destroyer()
    edit.keep_replaced(destroyer, written.keys() - {layout.MANIFEST, _COPIED})
    remember_written(edit, {name: written[name] for name in edit.written if name in written})
    left_alone = [
        f"{name} is a link, or lies behind one, so relay left it alone." for name in linked
    ]
    return [*destroyer.notices, *left_alone]


def _fetch(source: str, base: Path) -> dict[str, bytes]:
    if not is_git_url(source):
        return _read(base / Path(source).expanduser(), source)
    url = (
        str((base / source).resolve()) if (base / source).is_dir() else source.removeprefix("git+")
    )
    with tempfile.TemporaryDirectory(
        prefix="relay-templates-", ignore_cleanup_errors=True
    ) as folder:
        if said := Git(Path(folder)).talk(
            "clone", "--quiet", "--depth=1", "--", url, ".", patience=4
        ):
            raise Refused(
                f"The templates could not be cloned: {said}", "Check the URL and your access."
            )
        return _read(Path(folder), source)


def _read(top: Path, source: str) -> dict[str, bytes]:
    folder = next((one for one in (top / layout.TEMPLATES, top / "templates") if one.is_dir()), top)
    paths = [
        one
        for one in folder.glob("*")
        if one.suffix == ".j2"
        or one.name in ("rules.md", *layout.CORE_FILES, "AGENTS.md", "CLAUDE.md", "GEMINI.md")
    ]
    plain = [one for one in paths if one.is_file() and one.resolve().is_relative_to(top.resolve())]
    if not (found := {path.name: files.read_bytes(path, files.MEGABYTE) or b"" for path in plain}):
        raise RelayError(
            f"{secrets.without_password(source)} holds no rules.md and no template.",
            "Add rules.md or AGENTS.md.j2 there.",
        )
    for name, content in found.items():
        if secret := next(secrets.find(files.decode(content, name)), None):
            raise Refused(f"The shared {name} holds {secret[1]}.", "Remove it there.")
    return found


def _portable(edit: Edit, source: str) -> str:
    """The source as the manifest may hold it: with no password, and no path of this machine's."""
    if (path := Path(source.removeprefix("file://")).expanduser()).exists():
        return Path(os.path.relpath(path.resolve(), edit.main_root)).as_posix()
    return secrets.without_password(source)
