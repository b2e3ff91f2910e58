"""RSpec."""

import re
from collections.abc import Iterator, Sequence

from relay.documents.globs import is_under
from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing.frameworks.ruby import PROJECT_MARKERS, Ruby, with_bundler
from relay.testing.project_folders import folders_with, outermost, path_in

_RAKE_TASK = re.compile(
    r"""(?s)RSpec::Core::RakeTask\.new[( ]*(?:[:"'](\w+))?(.*?)(\bend\b|\}|\n\n|$)"""
)


class RSpec(Ruby):
    COMMAND_PATTERN = r"(^|[\s/])rspec(\s|$)|\brake spec\b"
    TEST_NAME_PATTERN = r".*_spec\.rb"
    SETTINGS_NAMES = (".rspec", ".rspec-local", ".simplecov")

    def detect(self, project: ProjectView, files: Sequence[str]) -> Iterator[Suite]:
        specs = [path for path in files if path.endswith("_spec.rb")]
        for folder in outermost(folders_with(files, *PROJECT_MARKERS)) or ["."]:
            helper = project.loose_text(path_in(folder, "spec/spec_helper.rb"))
            inside = [path for path in specs if is_under(path, path_in(folder, "spec"))]
            # minitest has specs too.
            if inside and "minitest" not in helper + project.loose_text(inside[0]):
                command = with_bundler(project, folder, *_command(project, folder))
                yield Suite("rspec", command, runner="rspec", cwd=folder)


FRAMEWORK = RSpec()


def _command(project: ProjectView, folder: str) -> tuple[str, ...]:
    """Rake only if its task chooses the examples, since a Rakefile often needs many more gems."""
    task = _RAKE_TASK.search(project.loose_text(path_in(folder, "Rakefile")))
    if task and re.search(r"--tag|-t |exclude", task[2]):
        return ("rake", task[1] or "spec")
    return ("rspec",)
