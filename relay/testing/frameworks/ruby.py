"""What RSpec, minitest and test-unit share."""

import shutil

from relay.state.view import ProjectView
from relay.testing import environment
from relay.testing.frameworks.base import REPORTERS, Listening, Run
from relay.testing.project_folders import path_in
from relay.workspace import process

PROJECT_MARKERS = ("Gemfile", "Rakefile", ".rspec")
_REPORTER = "relay_ruby_report"
_BUNDLER = ("bundle", "exec")
_BUNDLER_TIMEOUT = 60


class Ruby(Listening):
    """A runner that `reporters/relay_ruby_report.rb` listens to, wherever Ruby starts it."""

    SUFFIXES = (".rb",)
    BUILD_FILES = ("Rakefile",)

    def listen(self, run: Run) -> None:
        shutil.copy(REPORTERS / f"{_REPORTER}.rb", run.workdir)
        environment.prepend(run.env, "RUBYLIB", [run.workdir])
        run.env["RUBYOPT"] = f"{run.env.get('RUBYOPT', '')} -r{_REPORTER}".strip()

    def command(self, run: Run) -> list[str]:
        command = list(run.suite.command)
        if run.suite.detected and run.suite.command[:2] == _BUNDLER and not _has_bundle(run):
            return command[2:]
        return command


def with_bundler(project: ProjectView, folder: str, *command: str) -> tuple[str, ...]:
    if project.tree.is_file(path_in(folder, "Gemfile")):
        return (*_BUNDLER, *command)
    return command


def _has_bundle(run: Run) -> bool:
    """Where the Gemfile's gems are not all installed, people test with those of the system."""
    check = process.run(["bundle", "check", "--dry-run"], run.folder, _BUNDLER_TIMEOUT, run.env)
    return check.code == 0
