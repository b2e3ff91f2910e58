"""The steps of `make test` that run tests beside a framework's, such as a shell script."""

import posixpath
from collections.abc import Iterator, Sequence

from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing import declared
from relay.testing.declared import Declared
from relay.testing.file_kinds import is_in_a_test_folder, is_test_file
from relay.testing.frameworks import starts_a_runner
from relay.testing.makefile import Makefile
from relay.testing.shell_words import program_of

_SCRIPT_RUNNERS = ("sh", "bash", "bats", "prove", "perl", "cram")


def detect(project: ProjectView, files: Sequence[str]) -> Iterator[Suite]:
    makefile = Makefile.in_folder(project, ".")
    if not makefile.has("test"):
        return
    remaining = _written_steps(makefile, "test")
    # A target of their own is better than the bare step, since it also builds what that needs.
    for target in makefile.targets_behind("test"):
        steps = declared.in_script(project, ".", f"make {target}")
        own = [step for step in _written_steps(makefile, target) if _runs_a_script(step, files)]
        if own and not any(map(_runs_a_framework, steps)):
            remaining = [step for step in remaining if step not in own]
            yield Suite(target, ("make", target))
    for step in remaining:
        behind = declared.in_script(project, ".", " ".join(step.words))
        if _runs_a_script(step, files) and not any(map(_runs_a_framework, behind)):
            yield Suite("script", step.words, env=step.env)


def _written_steps(makefile: Makefile, target: str) -> list[Declared]:
    return declared.as_written(makefile.script_of(target))


def _runs_a_script(step: Declared, files: Sequence[str]) -> bool:
    if "$" in "".join(step.words):
        return False
    if program_of(step.words) in _SCRIPT_RUNNERS:
        paths = [posixpath.normpath(word) for word in step.words[1:]]
    else:
        paths = [path for path in files if path == posixpath.normpath(step.words[0])]
    return any(is_test_file(path) or is_in_a_test_folder(f"{path}/") for path in paths)


def _runs_a_framework(step: Declared) -> bool:
    return starts_a_runner(" ".join(step.words))
