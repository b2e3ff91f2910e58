"""The files that `init` and `onboard` add, each as a change to whatever is there already."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from relay.documents import lint_comments, marked_block
from relay.projection import entry_files, ignore_files, templates
from relay.state import layout, own_checks
from relay.state.project import Project
from relay.workspace import files

DOCS_PHASES = ("01-sow", "02-prd", "03-ard", "04-test", "05-delivery")
_LEGACY_VERIFY = re.compile(rb"cli\.mjs\"? relay_verify")
_SIGNATURE = b"Written by relay."


@dataclass(frozen=True)
class Piece:
    """A change to one file, which applies to its committed version as well as to the working one.

    `change` turns the old text, or None, into the new. A missing file starts out as `initial`.
    With `only_creates`, a file that has content by then is left as it is.
    """

    path: str
    change: Callable[[str | None], str]
    only_creates: bool = False
    executable: bool = False
    initial: bytes | None = None

    @classmethod
    def of_content(cls, path: str, content: bytes, *, executable: bool) -> "Piece":
        """Return a piece that creates a file with this content, if there is none."""
        # `change` is never called, since the piece only creates and has its content already.
        return cls(path, change=str, only_creates=True, executable=executable, initial=content)

    def applied_to(self, old: bytes | None) -> bytes:
        if old is None:
            old = self.initial
        if self.only_creates and old is not None:
            return old

        if self.path.startswith(".git") or self.path in ignore_files.WITH_A_BLOCK:
            # relay adds only ASCII to these, so whatever their encoding they can be appended to.
            old_text = None if old is None else old.decode("utf-8", "surrogateescape")
            return self.change(old_text).encode("utf-8", "surrogateescape")

        old_text = None if old is None else files.decode(old, self.path)
        return files.encode_like(self.change(old_text), old)


def scaffold(project: Project, languages: Sequence[str]) -> tuple[list[Piece], list[str]]:
    """The pieces of a project apart from its manifest and workflow, and what had to be skipped."""
    pieces = [_core_file(project, name) for name in layout.CORE_FILES]
    skipped = entry_files.left_alone(project)

    for target in entry_files.targets(project):
        if target.path:
            change = partial(entry_files.projected_text, project, target.name)
            pieces.append(Piece(target.path, change))

    for name in ("gitignore", "gitattributes"):
        body = templates.render(project, name, languages=languages)
        pieces.append(Piece(f".{name}", partial(_with_block, body)))
    for name, body in ignore_files.blocks(project).items():
        pieces.append(Piece(name, partial(_with_block, body)))
    if own_checks.uses_biome(project):
        pieces.append(
            Piece(
                ignore_files.BIOME_SETTINGS,
                lambda old: ignore_files.BIOME_IGNORES_ALL,
                only_creates=True,
            )
        )

    if verify_script := _verify_script(project):
        pieces.append(verify_script)
    else:
        skipped.append(
            "`verify` already exists and is not relay's, so relay left it alone. Use `relay "
            "verify` in its place, or rename it and run `relay onboard` again."
        )

    writable = []
    for piece in pieces:
        if project.inside(piece.path) is None:
            skipped.append(f"{piece.path} leads outside the project, so it was left alone.")
        else:
            writable.append(piece)
    return writable, skipped


def created(project: Project, path: str, template: str = "", **values: str) -> Piece:
    """A piece that creates a missing file from a template, by default the one of its name."""

    def text(old: str | None) -> str:
        return templates.render(project, template or path, **values)

    return Piece(path, text, only_creates=True)


def _core_file(project: Project, name: str) -> Piece:
    """Create it if it is missing. If relay is to write in the user's own, markdownlint is told."""
    is_written_in = name in layout.LEDGER_FILES and project.tree.is_file(name)
    if not is_written_in or not own_checks.uses_markdownlint(project):
        return created(project, name)

    def text(old: str | None) -> str:
        if old is None:
            return templates.render(project, name)
        return lint_comments.with_markdownlint_off(old)

    return Piece(name, text)


def phase_folders(project: Project) -> list[Piece]:
    pieces = []
    for folder in DOCS_PHASES:
        _, phase = folder.split("-")
        path = f"docs/{folder}/README.md"
        pieces.append(created(project, path, template="phase.md", folder=folder, phase=phase))
    return pieces


def is_ours(content: bytes | None) -> bool:
    """Whether a file says, near its top, that relay wrote it."""
    return content is not None and _SIGNATURE in content[:300]


def _verify_script(project: Project) -> Piece | None:
    """The piece for `./verify`, or None if something of the user's has that name."""
    path = project.root / layout.VERIFY
    if path.is_dir() or path.is_symlink():
        return None
    # On macOS and Windows, `Verify` is the same file.
    for sibling in project.root.iterdir():
        if sibling.name != layout.VERIFY and sibling.name.lower() == layout.VERIFY:
            return None

    existing = project.raw(layout.VERIFY)
    is_legacy = bool(existing and _LEGACY_VERIFY.search(existing))
    if existing is not None and not is_legacy and not is_ours(existing):
        return None
    text = templates.render(project, "verify")
    return Piece(layout.VERIFY, lambda old: text, only_creates=not is_legacy, executable=True)


def _with_block(body: str, old: str | None) -> str:
    return marked_block.with_block(old or "", body)
