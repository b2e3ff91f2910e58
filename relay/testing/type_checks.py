"""The steps of a test command that check types. They are the only tests that a type can have."""

import shlex
from dataclasses import replace

from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing.shell_words import program_of
from relay.testing.steps import steps_of
from relay.workspace.process import shell_command

_TYPE_CHECKERS = ("tsc", "vue-tsc", "tsd", "tstyche", "mypy", "pyright")


def type_checks_of(project: ProjectView, suite: Suite) -> list[Suite]:
    """Each as a suite of its own, which is named after its command and has only an exit code."""
    checks = []
    for words in steps_of(project, suite.command, suite.cwd).commands:
        if program_of(words) in _TYPE_CHECKERS:
            line = shlex.join(words)
            command = tuple(shell_command(line))
            checks.append(replace(suite, name=line, command=command, runner="command", report=""))
    return checks
