"""Read which commands the hooks in .pre-commit-config.yaml run, and on which files."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from relay.state.view import ProjectView
from relay.testing.declared import listed, tables, yaml_table

CONFIG = ".pre-commit-config.yaml"

_BIOME_OPTIONS = "--files-ignore-unknown=true --no-errors-on-unmatched"
# The `entry` of well-known formatters' hooks, which is written in their own repositories.
_ENTRIES = {
    "ruff-format": "ruff format --force-exclude",
    "black": "black",
    "black-jupyter": "black",
    "isort": "isort --filter-files",
    "prettier": "prettier",
    "biome-format": f"biome format {_BIOME_OPTIONS}",
    "biome-check": f"biome check {_BIOME_OPTIONS}",
    "biome-ci": f"biome ci {_BIOME_OPTIONS}",
    "dprint": "dprint fmt --allow-no-files",
    "go-fmt": "gofmt",
    "gofmt": "gofmt",
    "go-fumpt": "gofumpt",
    "go-imports": "goimports",
    "fmt": "cargo fmt",
    "cargo-fmt": "cargo fmt",
}
# Other hooks are called `fmt` too, so these count only from a repository with the word in its name.
_ONLY_FROM = {"fmt": "rust"}
# How the files of a type end, where that is not the type's own name.
_SUFFIXES = {
    "python": "py",
    "jupyter": "ipynb",
    "javascript": "[cm]?js",
    "ts": "[cm]?ts",
    "markdown": "md",
    "yaml": "ya?ml",
    "rust": "rs",
}
_TYPES_OF_ANY_FILE = ("file", "text")
_STAGES_THAT_RUN = {"commit", "pre-commit", "push", "pre-push"}


class Hook(NamedTuple):
    """A hook's command. Its files match every regular expression in `files`, none in `exclude`."""

    script: str
    is_given_files: bool
    files: tuple[str, ...]
    exclude: tuple[str, ...]


def hooks(project: ProjectView) -> Iterator[Hook]:
    """Yield the hooks that run by themselves, as far as their commands are known."""
    config = yaml_table(project, CONFIG)
    for repository in tables(config.get("repos")):
        for hook in tables(repository.get("hooks")):
            name = str(hook.get("id"))
            entry = hook.get("entry")
            if not entry and _ONLY_FROM.get(name, "") in str(repository.get("repo")):
                entry = _ENTRIES.get(name)
            stages = listed(hook.get("stages", config.get("default_stages", "commit")))
            if entry and _STAGES_THAT_RUN & set(map(str, stages)):
                found = _hook(str(entry), hook, config)
                with suppress(re.error):  # pre-commit itself would refuse such a hook.
                    list(map(re.compile, (*found.files, *found.exclude)))
                    yield found


def _hook(entry: str, hook: dict[str, Any], config: dict[str, Any]) -> Hook:
    files = [config.get("files"), hook.get("files"), _of_types(hook.get("types_or"))]
    files += map(_of_types, listed(hook.get("types")))
    exclude = [config.get("exclude"), hook.get("exclude"), _of_types(hook.get("exclude_types"))]
    return Hook(
        script=f"{entry.strip()} {shlex.join(map(str, listed(hook.get('args'))))}",
        is_given_files=hook.get("pass_filenames") is not False,
        files=tuple(str(pattern) for pattern in files if pattern),
        exclude=tuple(str(pattern) for pattern in exclude if pattern),
    )


def _of_types(types: Any) -> str:
    """Return a regular expression for the files of any of some types; empty for no limit."""
    names = list(map(str, listed(types)))
    if not names or any(name in _TYPES_OF_ANY_FILE for name in names):
        return ""
    return rf"\.({'|'.join(_SUFFIXES.get(name, name) for name in names)})$"
