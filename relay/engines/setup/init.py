"""Start a new project from a preset."""

from pathlib import Path

from relay import agents
from relay.documents import json_text
from relay.documents.manifest import LANGUAGES
from relay.engines import arguments
from relay.engines.setup import install, left_by_init, workflows
from relay.engines.setup.install import SetUp
from relay.errors import Refused, RelayError
from relay.projection import presets, scaffold
from relay.projection.scaffold import Piece
from relay.state import layout, survey
from relay.state.project import Project, Root
from relay.testing.suites import detect
from relay.workspace import transaction
from relay.workspace.clutter import without_clutter
from relay.workspace.git import Git, git_is_installed
from relay.workspace.repo import open_repo

# What git and editors leave in a folder that holds no work yet. Coding tools name their own.
_NOT_WORK = {".git", ".vscode", ".idea", ".relay", ".agents"}


def init(
    root: Root,
    *,
    name: str = "",
    preset: str = "python",
    lang: str = "en",
    docs: bool = False,
    force: bool = False,
) -> SetUp:
    """Make a new project from a preset, and commit it.

    With `force`, go ahead in a folder that holds work. No file of the user's is replaced.
    """
    folder = Path(root or ".").expanduser().resolve()
    name = " ".join(arguments.text("The name", name or folder.name).split())
    arguments.choice("The language", lang, LANGUAGES)
    from_preset, notices = presets.preset_pieces(presets.find_preset(preset), name)
    transaction.recover(Project(folder).scope)
    _require_no_work(folder, force=force)
    folder.mkdir(parents=True, exist_ok=True)
    if git_is_installed():
        notices += _make_or_join_repository(folder)

    project = Project(folder)
    contents = {piece.path: piece.applied_to(project.raw(piece.path)) for piece in from_preset}
    draft = project.overlaid(contents)
    files = sorted({*contents, *survey.project_files(project)})
    first_manifest = _first_manifest(draft, name, lang, files)
    manifest_text = project.text(layout.MANIFEST) or first_manifest
    draft = draft.overlaid({layout.MANIFEST: manifest_text.encode()})

    languages = survey.languages(files)
    own_pieces, skipped = scaffold.scaffold(draft, languages)
    own_pieces.append(Piece(layout.MANIFEST, lambda old: manifest_text))
    if docs:
        own_pieces += scaffold.phase_folders(draft)
    notices += skipped
    workflow, about_the_workflow = workflows.verify_workflow(draft, files)
    own_pieces += workflow
    notices += about_the_workflow
    result = SetUp(root=str(folder), languages=tuple(languages), notices=tuple(notices))
    pieces = presets.on_top_of(from_preset, own_pieces)
    result = install.install(project, pieces, subject=f"Start {name}", result=result)
    if result.commit is None:
        left_by_init.remember(project, result.created)
    return result


def _first_manifest(draft: Project, name: str, language: str, files: list[str]) -> str:
    """The detected settings, overridden by the preset's, except for the name and the date."""
    detected = install.first_manifest(name, language, files, detect(draft, files))
    values = {**detected, **draft.manifest.raw}
    values["projectName"] = name
    values["onboardedAt"] = detected["onboardedAt"]
    return f"{json_text.dumps(values)}\n"


def _require_no_work(folder: Path, *, force: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise RelayError(f"{folder} is a file.", "Name a new or empty folder.")
    not_work = _NOT_WORK | agents.top_level_names()
    found = [path.name for path in without_clutter(folder.glob("*")) if path.name not in not_work]
    if found and not force and not _awaits_its_first_commit(folder):
        example = layout.START if layout.START in found else found[0]
        raise Refused(
            f"{folder} already holds work, such as {example}.",
            "Run `relay onboard` there, which keeps it all; or name a new folder.",
        )


def _awaits_its_first_commit(folder: Path) -> bool:
    """Whether a folder holds a project whose `init` could not commit, and may be repeated."""
    project = Project(folder)
    if project.raw(layout.MANIFEST) is None or (repo := project.repo) is None:
        return False
    return repo.head() is None or not repo.text("ls-tree", "HEAD")


def _make_or_join_repository(folder: Path) -> list[str]:
    """Run `git init`, unless a repository can already track the folder. Return notices."""
    enclosing = open_repo(folder)
    if enclosing and enclosing.checkout.top == folder:
        return []
    if enclosing and not enclosing.is_ignored("."):
        return [
            f"The project is joining the git repository at {enclosing.checkout.top}, and commits "
            "there. For a repository of its own, start in a folder outside that one, or run "
            "`git init` in the new folder first."
        ]
    git = Git(folder)
    branch = git.ask("config", "init.defaultBranch") or "main"
    git.run("init", "--quiet", f"--initial-branch={branch}")
    return []
