"""minitest, which Rails uses too. It also detects test-unit's suites, which are run alike."""

import re
from collections.abc import Iterator, Sequence

from relay.documents.globs import is_under
from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing.frameworks.ruby import PROJECT_MARKERS, Ruby, with_bundler
from relay.testing.project_folders import folders_with, outermost, path_in

_TEST_TASK = re.compile(r"TestTask\.(new|create)\s*(\(\s*\)|\(?\s*[:\"'](\w+)|do|\{|$)", re.M)
_LOAD_EVERY_TEST = (
    'Dir["{test,spec}/**/{test_*,*_test,*_spec}.rb"].sort.each { |f| require "./#{f}" }'
)


class Minitest(Ruby):
    COMMAND_PATTERN = r"\b(rake|rails) test\b|\brake$|^(bundle exec )?ruby .*test"
    TEST_NAME_PATTERN = r"(test_(?!helper).*|.*_test)\.rb"

    def detect(self, project: ProjectView, files: Sequence[str]) -> Iterator[Suite]:
        named = [path for path in files if re.search(r"(/test_\w+|_test|_spec)\.rb$", path)]
        for folder in outermost(folders_with(files, *PROJECT_MARKERS)) or ["."]:
            tests = [path for path in named if is_under(path, path_in(folder, "test"))]
            specs = [path for path in named if is_under(path, path_in(folder, "spec"))]
            helpers = [path for path in files if is_under(path, folder) and "helper" in path]
            samples = (*tests[:3], *specs[:3], *helpers[:5])
            text = "".join(project.loose_text(path) for path in samples if path.endswith(".rb"))
            if not tests and not (specs and re.search(r"require.*minitest", text)):
                continue
            runner = "minitest"
            if re.search(r"test/unit|Test::Unit", text):
                runner = "testunit"
            yield Suite("ruby", _command(project, folder), runner=runner, cwd=folder)


FRAMEWORK = Minitest()


def _command(project: ProjectView, folder: str) -> tuple[str, ...]:
    if project.tree.is_file(path_in(folder, "bin/rails")):
        return ("bin/rails", "test")
    rakefile = project.loose_text(path_in(folder, "Rakefile"))
    tasks = [task[3] or "test" for task in _TEST_TASK.finditer(rakefile)]
    if "test" in tasks or re.search(r"task\(? *(:test\b|test:|[\"']test[\"'])|Hoe\.spec", rakefile):
        return with_bundler(project, folder, "rake", "test")
    if tasks:
        return with_bundler(project, folder, "rake", tasks[0])
    return with_bundler(
        project, folder, "ruby", "-Ilib", "-Itest", "-Ispec", "-e", _LOAD_EVERY_TEST
    )
