"""Gradle."""

from collections.abc import Iterator, Sequence

from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing.frameworks import jvm
from relay.testing.frameworks.base import REPORTERS
from relay.testing.project_folders import folders_with, outermost


class Gradle(jvm.Jvm):
    """Gradle, read from the reports of its test tasks."""

    COMMAND_PATTERN = r"^(\S*/)?gradlew?\s"
    SETTINGS_NAMES = ("gradlew", "gradlew.bat")
    TEST_LIST_INPUTS = (".gradle", ".gradle.kts", "gradle.properties")
    REPORTS = "build/test-results/*/TEST-*.xml"
    OPTIONS = ("--init-script", str(REPORTERS / "run_every_test.gradle"))

    def detect(self, project: ProjectView, files: Sequence[str]) -> Iterator[Suite]:
        for folder in outermost(folders_with(files, *jvm.GRADLE_FILES)):
            # React Native and Flutter keep a Gradle build that needs the Android SDK.
            if not folder.endswith("android") and jvm.is_built_with_gradle(project, folder):
                gradle = jvm.program(project, folder, "gradle", "gradlew", ".gradle/wrapper/dists")
                yield Suite("gradle", (gradle, "test"), runner="gradle", cwd=folder)


FRAMEWORK = Gradle()
