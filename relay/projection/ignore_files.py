"""What relay adds to the ignore files of a project's own tools, so that their checks still pass."""

from relay.documents.entry_file import EntryFile
from relay.projection import entry_files
from relay.state import layout, own_checks
from relay.state.project import Project

PRETTIER_IGNORE = ".prettierignore"
SDIST_MANIFEST = "MANIFEST.in"
# Every file that may hold a marked block from `init` or `onboard`.
WITH_A_BLOCK = (".gitignore", ".gitattributes", PRETTIER_IGNORE, SDIST_MANIFEST)
# Biome has no ignore file, but a folder can have settings of its own.
BIOME_SETTINGS = ".relay/biome.json"
BIOME_IGNORES_ALL = '{ "root": false, "files": { "includes": ["!**"] } }\n'


def blocks(project: Project) -> dict[str, str]:
    """The body of relay's block, for each ignore file whose tool the project uses."""
    found = {}
    if own_checks.uses_prettier(project):
        found[PRETTIER_IGNORE] = "".join(f"/{path}\n" for path in relays_paths(project))
    # check-manifest needs no settings, so any project that setuptools packs may be running it.
    if own_checks.builds_with_setuptools(project) or own_checks.uses_check_manifest(project):
        found[SDIST_MANIFEST] = _for_the_sdist(project, also_new=list(found))
    return found


def relays_paths(project: Project) -> list[str]:
    """What a formatter should leave out: no one layout suits every choice of quotes and indents."""
    paths = [*layout.LEDGER_FILES, layout.WORKFLOW, layout.NIGHT_WORKFLOW, ".relay/"]
    if layout.START not in project.manifest.files_before_onboarding:
        paths.append(layout.START)
    for target in entry_files.targets(project):
        if target.path:
            paths.append(target.path)
    return sorted(paths)


def _for_the_sdist(project: Project, also_new: list[str]) -> str:
    """Return the lines of MANIFEST.in that exclude relay's files.

    check-manifest wants each file in git packed or excluded. The user's own are not listed.
    """
    paths = [layout.VERIFY] if _is_relays_verify(project) else []
    for name in layout.CORE_FILES:
        if name not in project.manifest.files_before_onboarding:
            paths.append(name)
    for name in project.manifest.entry_files:
        if not project.tree.exists(name) or EntryFile.parse(project.loose_text(name)):
            paths.append(name)
    if not own_checks.builds_with_setuptools(project):  # Only setuptools packs this file itself.
        also_new = [*also_new, SDIST_MANIFEST]
    paths += [name for name in also_new if not project.tree.exists(name)]
    return f"exclude {' '.join(paths)}\nprune .relay\n"


def _is_relays_verify(project: Project) -> bool:
    return not project.tree.exists(layout.VERIFY) or "relay" in project.loose_text(layout.VERIFY)
