"""Maven."""

from collections.abc import Iterator, Sequence

from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing.frameworks import jvm
from relay.testing.project_folders import folders_with, outermost


class Maven(jvm.Jvm):
    """Maven, read from Surefire's and Failsafe's reports."""

    COMMAND_PATTERN = r"^(\S*/)?mvnw?\s"
    SETTINGS_NAMES = ("maven.config", "mvnw", "mvnw.cmd")
    TEST_LIST_INPUTS = ("pom.xml",)
    REPORTS = "target/*-reports/TEST-*.xml"
    OPTIONS = (
        "--batch-mode",
        "-Dmaven.test.failure.ignore=true",
        "-Dsurefire.skipAfterFailureCount=0",
    )

    def detect(self, project: ProjectView, files: Sequence[str]) -> Iterator[Suite]:
        for folder in outermost(folders_with(files, "pom.xml")):
            mvn = jvm.program(project, folder, "mvn", "mvnw", ".m2/wrapper")
            if not jvm.is_built_with_gradle(project, folder):
                yield Suite("maven", (mvn, "test"), runner="maven", cwd=folder)


FRAMEWORK = Maven()
