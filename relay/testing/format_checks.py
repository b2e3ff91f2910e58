"""Find the formatters that a project's CI, tox, nox or pre-commit runs, as checks for the gate."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing import declared, formatters, noxfile, pre_commit
from relay.testing.declared import Declared
from relay.testing.project_folders import folders_with

_PROJECT_MARKERS = (
    "package.json", "pyproject.toml", "tox.ini", "noxfile.py", "setup.cfg", "go.mod", "Cargo.toml",
)  # fmt: skip
# As in `test -z "$(gofmt -l .)"`.
_SUBSTITUTION = re.compile(r"\$\((.*)\)|`(.*)`")


def detect(project: ProjectView, files: Sequence[str]) -> list[Suite]:
    """Return a check, which changes no file, for each way in which a formatter is run."""
    found: list[Suite] = []
    in_ci = declared.words_in_ci(project)
    for folder in sorted({".", *folders_with(files, *_PROJECT_MARKERS)}):
        for command in (
            *declared.in_ci(project, folder, special_too=True),
            *declared.in_tox_environments(project, folder, also=in_ci),
            *noxfile.commands(project, folder, also=in_ci),
        ):
            found += _checks_in(command)
    for hook in pre_commit.hooks(project):
        for command in declared.in_script(project, ".", hook.script):
            found += _checks_in(command, hook)
    return list(dict.fromkeys(found))


def _checks_in(command: Declared, hook: pre_commit.Hook | None = None) -> Iterator[Suite]:
    if not (call := formatters.call_in(command.words)):
        for inner in filter(None, map(_SUBSTITUTION.search, command.words)):
            for one in declared.as_written(inner[1] or inner[2] or ""):
                yield from _checks_in(replace(one, folder=command.folder), hook)
        return
    if "$" in command.folder or command.folder.startswith(("/", "..", "~")):
        return
    formatter = call.formatter
    # What a variable or another command would add is mostly a list of files.
    known = tuple(word for word in call.arguments if not re.search(r"[$`]", word))
    check = Suite(formatter.name, call._replace(arguments=known).check, cwd=command.folder)
    if hook and hook.is_given_files and formatter.files and command.folder == ".":
        yield replace(check, files=(formatter.files, *hook.files), exclude=hook.exclude)
        return
    names_no_path = all(word.startswith("-") for word in known)
    if formatter.files and names_no_path and (known != call.arguments or formatter.only_lists):
        check = replace(check, command=(*check.command, "."))
    yield check
