"""A preset is a folder to copy. Names, and files that end in `.j2`, are templates."""

import keyword
import re
import sys
from dataclasses import replace
from pathlib import Path

from relay import secrets
from relay.errors import RelayError
from relay.projection import templates
from relay.projection.scaffold import Piece
from relay.state import layout
from relay.workspace import files

_NEVER_COPIED = {".git", "__pycache__", "node_modules", ".venv", ".DS_Store"}
_RUNTIME_STATE = (".relay/run/", ".relay/claims/")


def find_preset(preset: str) -> Path:
    built_in = templates.data_folder("presets")
    names = sorted(path.name for path in built_in.iterdir() if path.is_dir())
    folder = built_in / preset if preset in names else Path(preset).expanduser().resolve()
    if not preset or not folder.is_dir():
        raise RelayError(
            f"There is no preset {preset!r}.", f"Use {', '.join(names)}, or the path of a folder."
        )
    return folder


def preset_pieces(folder: Path, name: str) -> tuple[list[Piece], list[str]]:
    """The preset's files, and what had to be skipped."""
    slug = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-") or "app"
    values = {"name": name, "slug": slug, "package": _package_name(slug)}
    is_built_in = folder.parent == templates.data_folder("presets")
    render = templates.render_source if is_built_in else templates.render_foreign
    pieces, skipped = [], []
    for source in sorted(folder.rglob("*")):
        relative = source.relative_to(folder)
        if source.is_dir() or _NEVER_COPIED.intersection(relative.parts):
            continue
        path = relative.as_posix()
        if path.startswith(_RUNTIME_STATE):
            continue
        content = b"" if source.is_symlink() else source.read_bytes()
        is_rendered = path.endswith(".j2") and not path.startswith(layout.TEMPLATES)
        # Judged by the name that it will have: .env.j2 is no template once it is copied.
        final_name = path.removesuffix(".j2") if is_rendered else path
        if source.is_symlink() or secrets.in_bytes(final_name, content):
            reason = "is a link" if source.is_symlink() else "looks like a secret"
            skipped.append(f"The preset's {path} {reason}, so it was not copied.")
            continue
        if is_rendered:
            content = render(files.decode(content, path), path, **values).encode()
            path = final_name
        path = path.replace("{{package}}", values["package"])
        executable = bool(source.stat().st_mode & 0o100)
        pieces.append(Piece(path, str, only_creates=True, executable=executable, initial=content))
    return pieces, skipped


def on_top_of(preset: list[Piece], own: list[Piece]) -> list[Piece]:
    """Both sets of pieces. Where they meet, relay's piece changes the preset's file."""
    merged = {piece.path: piece for piece in preset}
    for piece in own:
        below = merged.get(piece.path)
        merged[piece.path] = replace(piece, initial=below.initial if below else None)
    return list(merged.values())


def _package_name(slug: str) -> str:
    package = slug.replace("-", "_")
    taken = package in (*sys.stdlib_module_names, "test", "tests", "pytest")
    return (
        f"app_{package}" if taken or package[0].isdigit() or keyword.iskeyword(package) else package
    )
