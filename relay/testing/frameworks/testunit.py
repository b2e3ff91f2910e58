"""Ruby's test-unit. Its suites are detected in minitest.py, since both are run through Rake."""

from relay.testing.frameworks.ruby import Ruby


class TestUnit(Ruby):
    COMMAND_PATTERN = r"(^|[\s/])test-unit(\s|$)"
    SETTINGS_NAMES = ("test-unit.yml", ".test-unit.yml", ".test-unit")


FRAMEWORK = TestUnit()
