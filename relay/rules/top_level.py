"""R2: the top of the project holds only what is conventional or listed."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import translate

from relay import agents
from relay.documents.manifest import ENTRY_FILES
from relay.rules import ordinary_files
from relay.rules.finding import CannotCheck, Finding, Subject, allow_command
from relay.state import layout, survey
from relay.workspace import clutter

CONVENTIONAL = (
    # relay.
    *layout.CORE_FILES,
    *ENTRY_FILES,
    layout.VERIFY,
    ".relay",
    ".exchange",
    # Documents.
    "README*",
    "LICEN[CS]E*",
    "COPYING*",
    "NOTICE*",
    "CHANGELOG*",
    "CONTRIBUTING*",
    "SECURITY*",
    "CODE_OF_CONDUCT*",
    "CODEOWNERS",
    "AUTHORS*",
    # Folders.
    "src",
    "test",
    "tests",
    "docs",
    "scripts",
    # git, CI and builds.
    ".git*",
    ".editorconfig",
    ".mailmap",
    ".ci",
    ".husky",
    ".pre-commit-*",
    ".devcontainer",
    ".prettier*",
    ".markdownlint*",
    ".commitlintrc*",
    "Dockerfile*",
    ".dockerignore",
    "*compose*.y*ml",
    "Makefile",
    ".env.example",
    ".env.sample",
    # Languages and their packages.
    "*.lock",
    "*-lock.json",
    "*-lock.yaml",
    "go.mod",
    "go.sum",
    "Cargo.toml",
    "pyproject.toml",
    "MANIFEST.in",
    "requirements*.txt",
    "package.json",
    "tsconfig*.json",
    ".python-version",
    ".nvmrc",
    # Editors. Coding tools name their own files, in `relay/agents/`.
    ".vscode",
    ".idea",
    ".agents",
    ".cursor*",
    "opencode.json*",
    # What a file manager leaves, should someone have committed it.
    *clutter.PATTERNS,
)


def check(subject: Subject) -> Iterator[Finding]:
    """Every top-level entry is conventional or in allowedTopLevel"""
    manifest = subject.project.manifest
    if manifest.allowed_top_level is None:
        raise CannotCheck("the manifest has no allowedTopLevel")
    allowed = (*manifest.allowed_top_level, *survey.top_level(manifest.entry_files))
    unlisted = not_allowed(survey.top_level(subject.files), allowed)
    for name in ordinary_files.unexpected(unlisted, allowed, subject.files):
        if subject.project.tree.exists(name):
            fix = f"Run `{allow_command(name)}` if it belongs there; or move it, or ignore it."
            yield Finding(file=name, line=1, message="is not an allowed top-level entry", fix=fix)


def not_allowed(names: Sequence[str], allowed: Sequence[str] = ()) -> list[str]:
    """The names that neither equal nor match a conventional or an allowed pattern."""
    patterns = set(CONVENTIONAL) | agents.top_level_names()
    patterns.update(pattern.rstrip("/") for pattern in allowed)
    globs = [pattern for pattern in patterns if re.search(r"[*?\[]", pattern)]
    any_glob = "|".join(map(translate, globs))
    # Compared literally first, so that the large regex is seldom compiled.
    return [name for name in names if name not in patterns and not re.match(any_glob, name)]
