"""The files that `init` and `onboard` add, each as a change to whatever is there already."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from relay.documents import marked_block
from relay.projection import entry_files, templates
from relay.state import layout
from relay.state.project import Project
from relay.workspace import files

DOCS_PHASES = ("01-sow", "02-prd", "03-ard", "04-test", "05-delivery")
_LEGACY_VERIFY = re.compile(rb"cli\.mjs\"? relay_verify")
_OURS = b"Written by relay."


@dataclass(frozen=True)
class Piece:
    """How one file is to change. It applies to the committed version as to the working one."""

    path: str
    change: Callable[[str | None], str]
    only_creates: bool = False
    executable: bool = False
    initial: bytes | None = None

    def applied_to(self, old: bytes | None) -> bytes:
        old = self.initial if old is None else old
        if self.only_creates and old is not None:
            return old
        if self.path.startswith(".git"):
            # git reads these as bytes, so whatever their encoding they can be appended to.
            before = None if old is None else old.decode("utf-8", "surrogateescape")
            return self.change(before).encode("utf-8", "surrogateescape")
        text = None if old is None else files.decode(old, self.path)
        return files.encode_like(self.change(text), old)


def scaffold(
    project: Project, languages: Sequence[str], *, workflow: bool, gate_in_ci: bool
) -> tuple[list[Piece], list[str]]:
    """The pieces of a relay project apart from its manifest, and what had to be skipped."""
    pieces = [created(project, name) for name in layout.CORE_FILES]
    skipped = []
    for target in entry_files.targets(project):
        if target.path:
            change = partial(entry_files.projected_text, project, target.name)
            pieces.append(Piece(target.path, change))
        else:
            skipped.append(f"{target.name} {target.skipped}, so relay left it alone.")
    for name in ("gitignore", "gitattributes"):
        body = templates.render(project, name, languages=languages)
        pieces.append(Piece(f".{name}", partial(_with_block, body)))
    if verify := _verify(project):
        pieces.append(verify)
    else:
        skipped.append(
            "`verify` already exists and is not relay's, so relay left it alone. Use `relay "
            "verify` in its place, or rename it and run `relay onboard` again."
        )
    if workflow and project.checkout and project.checkout.top != project.root:
        skipped.append("No workflow was added in a subfolder: run `./verify` from your own CI.")
    elif workflow:
        text = workflow_text(project, languages if gate_in_ci else ())
        pieces.append(Piece(layout.WORKFLOW, lambda old: text, only_creates=True))
    unwritable = [piece for piece in pieces if project.inside(piece.path) is None]
    skipped += [
        f"{one.path} leads outside the project, so it was left alone." for one in unwritable
    ]
    return [piece for piece in pieces if piece not in unwritable], skipped


def created(project: Project, path: str, template: str = "", **values: str) -> Piece:
    def text(old: str | None) -> str:
        return templates.render(project, template or path, **values)

    return Piece(path, text, only_creates=True)


def phase_folders(project: Project) -> list[Piece]:
    return [
        created(project, f"docs/{folder}/README.md", "phase.md", folder=folder, phase=folder[3:])
        for folder in DOCS_PHASES
    ]


def workflow_text(project: Project, gate_for: Sequence[str]) -> str:
    source = project.manifest.install_from
    # GitHub would evaluate an expression here, and the workflow can read the manifest instead.
    literal = json.dumps(source) if source and "${{" not in source else ""
    return templates.render(project, "workflow.yml", install_from=literal, gate_for=gate_for)


def is_ours(content: bytes | None) -> bool:
    return content is not None and _OURS in content[:300]


def _verify(project: Project) -> Piece | None:
    path = project.root / layout.VERIFY
    twins = [one.name for one in project.root.iterdir() if one.name.lower() == layout.VERIFY]
    if path.is_dir() or path.is_symlink() or twins not in ([], [layout.VERIFY]):
        return None
    existing = project.raw(layout.VERIFY)
    is_legacy = existing is not None and _LEGACY_VERIFY.search(existing)
    if existing is not None and not is_legacy and not is_ours(existing):
        return None
    text = templates.render(project, "verify")
    return Piece(layout.VERIFY, lambda old: text, only_creates=not is_legacy, executable=True)


def _with_block(body: str, old: str | None) -> str:
    return marked_block.with_block(old or "", body)
