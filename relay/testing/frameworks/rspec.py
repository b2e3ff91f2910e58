"""RSpec."""

from collections.abc import Iterator, Sequence

from relay.documents.globs import is_under
from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing.frameworks.ruby import PROJECT_MARKERS, Ruby, with_bundler
from relay.testing.project_folders import folders_with, outermost, path_in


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
                command = with_bundler(project, folder, "rspec")
                yield Suite("rspec", command, runner="rspec", cwd=folder)


FRAMEWORK = RSpec()
