"""The test frameworks that relay knows: one module each, with all that is particular to it.

To add one:

1. Write `<name>.py` here, with a subclass of `base.Framework` and `FRAMEWORK = YourClass()`.
2. Add `"<name>"` to `RUNNERS` in `relay/documents/manifest.py`.

The table lies there because every command validates the manifest, and most must not pay for
importing the frameworks. For a language that relay has not met, also add its files' endings to
`SOURCE_SUFFIXES` in `relay/secrets/names.py`.

`tests/testing/test_frameworks.py` has a small example.
"""

from functools import cache
from importlib import import_module

from relay.documents.manifest import RUNNERS, Suite
from relay.testing.frameworks.base import Framework


@cache
def all_frameworks() -> dict[str, Framework]:
    """Every framework by its name, in the order of the table."""
    return {name: _load(name) for name in RUNNERS}


def starts_a_runner(command_line: str) -> bool:
    return any(framework.recognises(command_line) for framework in all_frameworks().values())


def framework_for(suite: Suite) -> Framework:
    return _load(suite.runner or "command")


@cache
def _load(name: str) -> Framework:
    framework: Framework = import_module(f"{__name__}.{name}").FRAMEWORK
    return framework
