import re
from collections.abc import Iterator, Sequence
from fnmatch import translate

from relay.documents.manifest import ENTRY_FILES
from relay.rules.finding import CannotCheck, Finding, Subject
from relay.state import layout, survey

CONVENTIONAL = (
    *(*layout.CORE_FILES, *ENTRY_FILES, layout.VERIFY, ".relay", ".exchange"),
    *("README*", "LICEN[CS]E*", "COPYING*", "NOTICE*", "CHANGELOG*", "CONTRIBUTING*"),
    *("SECURITY*", "CODE_OF_CONDUCT*", "CODEOWNERS", "AUTHORS*"),
    *("src", "tests", "docs", "scripts"),
    *(".git*", ".editorconfig", ".mailmap", ".ci", ".husky", ".pre-commit-*", ".devcontainer"),
    *("Dockerfile*", ".dockerignore", "*compose*.y*ml", "Makefile", ".env.example", ".env.sample"),
    *("*.lock", "*-lock.json", "*-lock.yaml", "go.mod", "go.sum", "Cargo.toml"),
    *("pyproject.toml", "requirements*.txt", "package.json", "tsconfig*.json"),
    *(".python-version", ".nvmrc", ".vscode", ".idea", ".mcp.json", "opencode.json*"),
    *(".agents", ".claude", ".codex", ".cursor*", ".gemini", ".opencode", "CLAUDE.local.md"),
)


def check(subject: Subject) -> Iterator[Finding]:
    """Every top-level entry is conventional or in allowedTopLevel"""
    manifest = subject.project.manifest
    if manifest.allowed_top_level is None:
        raise CannotCheck("the manifest has no allowedTopLevel")
    allowed = (*manifest.allowed_top_level, *survey.top_level(manifest.entry_files))
    for name in not_allowed(survey.top_level(subject.files), allowed):
        if subject.project.tree.exists(name):
            fix = f"Move it, ignore it, or add it to allowedTopLevel in {layout.MANIFEST}."
            yield Finding(name, 1, "is not an allowed top-level entry", fix)


def not_allowed(names: Sequence[str], allowed: Sequence[str] = ()) -> list[str]:
    literal = {*CONVENTIONAL, *(pattern.rstrip("/") for pattern in allowed)}
    rest = [name for name in names if name not in literal]
    globs = "|".join(translate(one) for one in literal if re.search(r"[*?\[]", one))
    return [name for name in rest if not re.match(globs, name)]
