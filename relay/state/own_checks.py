"""Which formatters and linters a project runs over its own files and commits."""

from relay.state.project import Project

# Where a project names the tools that it runs. Folders are searched one level deep.
_TOOL_LISTS = (
    "package.json",
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    "noxfile.py",
    "Makefile",
    "justfile",
    ".pre-commit-config.yaml",
    "lefthook.yml",
    ".gitlab-ci.yml",
)
_TOOL_FOLDERS = (".github/workflows", ".husky")


def uses_prettier(project: Project) -> bool:
    has_settings = has_file(project, ".prettierrc*", "prettier.config.*", ".prettierignore")
    return has_settings or _mentions(project, "prettier")


def uses_biome(project: Project) -> bool:
    return has_file(project, "biome.json*") or _mentions(project, "biomejs")


def uses_markdownlint(project: Project) -> bool:
    return has_file(project, ".markdownlint*") or _mentions(project, "markdownlint")


def uses_check_manifest(project: Project) -> bool:
    return _mentions(project, "check-manifest", "check_manifest")


def builds_with_setuptools(project: Project) -> bool:
    if project.tree.is_file("setup.py"):
        return True
    settings = project.loose_text("pyproject.toml")
    if "build-backend" in settings:
        return "setuptools.build_meta" in settings
    return "setuptools" in settings or project.tree.is_file("MANIFEST.in")


def uses_conventional_commits(project: Project) -> bool:
    if has_file(project, ".commitlintrc*", "commitlint.config.*", ".cz.*", "cz.*", "cog.toml"):
        return True
    return _mentions(project, "commitlint", "commitizen", "conventional-pre-commit")


def has_file(project: Project, *patterns: str) -> bool:
    return any(any(project.root.glob(pattern)) for pattern in patterns)


def _mentions(project: Project, *tools: str) -> bool:
    paths = list(_TOOL_LISTS)
    for folder in _TOOL_FOLDERS:
        paths += project.names_in(folder)
    for path in paths:
        if project.inside(path) and project.tree.is_file(path):
            text = project.loose_text(path)
            if any(tool in text for tool in tools):
                return True
    return False
