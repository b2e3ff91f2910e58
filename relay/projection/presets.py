"""Presets: folders to copy into a new project. Paths, and `.j2` files, are templates."""

import keyword
import re
import stat
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from relay import secrets
from relay.errors import RelayError
from relay.projection import templates
from relay.projection.scaffold import Piece
from relay.state import layout
from relay.workspace import files
from relay.workspace.clutter import without_clutter

_NEVER_COPIED = {".git", "__pycache__", "node_modules", ".venv"}
_RUNTIME_STATE = (".relay/run/", ".relay/claims/")


def find_preset(preset: str) -> Path:
    """The folder of a preset, given by its built-in name or by a path."""
    built_in = templates.data_folder("presets")
    names = sorted(path.name for path in built_in.iterdir() if path.is_dir())
    if preset in names:
        return built_in / preset
    folder = Path(preset).expanduser().resolve()
    if not preset or not folder.is_dir():
        raise RelayError(
            f"There is no preset {preset!r}.", f"Use {', '.join(names)}, or the path of a folder."
        )
    return folder


def preset_pieces(folder: Path, name: str) -> tuple[list[Piece], list[str]]:
    """The preset's files, and what had to be skipped."""
    slug = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-") or "app"
    package = _package_name(slug)
    is_built_in = folder.parent == templates.data_folder("presets")
    render = templates.render_source if is_built_in else templates.render_foreign

    pieces = []
    skipped = []
    for path, source in _files_to_copy(folder):
        if source.is_symlink():
            skipped.append(f"The preset's {path} is a link, so it was not copied.")
            continue

        # The project's own templates are copied as they are, to be rendered later.
        is_template = path.endswith(".j2") and not path.startswith(layout.TEMPLATES)
        destination = path.removesuffix(".j2") if is_template else path
        content = source.read_bytes()
        # Judged by the name that it will have: .env.j2 is no template once it is copied.
        if secrets.in_bytes(destination, content):
            skipped.append(f"The preset's {path} looks like a secret, so it was not copied.")
            continue

        if is_template:
            template = files.decode(content, path)
            content = render(template, path, name=name, slug=slug, package=package).encode()
        destination = destination.replace("{{package}}", package)
        is_executable = bool(source.stat().st_mode & stat.S_IXUSR)
        pieces.append(Piece.of_content(destination, content, executable=is_executable))
    return pieces, skipped


def on_top_of(preset: list[Piece], own: list[Piece]) -> list[Piece]:
    """Both sets of pieces. Where they meet, relay's piece changes the preset's file."""
    merged = {piece.path: piece for piece in preset}
    for piece in own:
        below = merged.get(piece.path)
        merged[piece.path] = replace(piece, initial=below.initial if below else None)
    return list(merged.values())


def _files_to_copy(folder: Path) -> Iterator[tuple[str, Path]]:
    for source in without_clutter(folder.rglob("*")):
        relative = source.relative_to(folder)
        if source.is_dir() or _NEVER_COPIED.intersection(relative.parts):
            continue
        path = relative.as_posix()
        if not path.startswith(_RUNTIME_STATE):
            yield path, source


def _package_name(slug: str) -> str:
    """A name that Python can import, and that hides no module that the project needs."""
    package = slug.replace("-", "_")
    is_taken = package in sys.stdlib_module_names or package in ("test", "tests", "pytest")
    if is_taken or package[0].isdigit() or keyword.iskeyword(package):
        return f"app_{package}"
    return package
