"""The reports that relay's reporters write from inside a test runner.

A reporter gets there through the environment, so it works behind `make`, `rake` or a package
script, however many runners those start. Each start of a runner is a launch, and writes one file
of JSON lines into the folder RELAY_TEST_REPORTS:

    {"runner": "pytest", "cwd": "/shop"}
    {"file": "/shop/test_fee.py", "name": "test_cap", "result": "failed", "detail": "…"}
    {"finished": true, "planned": 12}
    {"exit": 1}

With RELAY_TEST_GO_ON set, a runner whose failure is on record exits 0, so that the `b` of
`a && b` still runs. A reporter that cannot tell why its runner failed records the `exit` code.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from relay.workspace.clutter import without_clutter


@dataclass(frozen=True)
class Launch:
    """One start of a runner. A runner that has a report of its own writes it to `native`."""

    runner: str
    cwd: Path
    native: Path
    tests: Sequence[dict[str, Any]] = ()
    finished: bool = False
    # How many tests it meant to run, if it can tell.
    planned: int = 0
    exit_code: int = 0


def launches_in(folder: Path) -> list[Launch]:
    launches = []
    # The names begin with the time.
    for path in without_clutter(folder.glob("*.jsonl")):
        tests = []
        facts: dict[str, Any] = {}
        for record in json_lines(path.read_text("utf-8", "replace")):
            if "result" in record:
                tests.append(record)
            else:
                facts.update(record)
        launch = Launch(
            runner=facts["runner"],
            cwd=Path(facts["cwd"]),
            native=path.with_suffix(".native"),
            tests=tests,
            finished=facts.get("finished", False),
            planned=facts.get("planned", 0),
            exit_code=facts.get("exit", 0),
        )
        launches.append(launch)
    return launches


def json_lines(text: str) -> Iterator[dict[str, Any]]:
    """The JSON objects among some lines of output."""
    for line in text.split("\n"):
        if line.startswith("{"):
            try:
                yield json.loads(line)
            except (ValueError, RecursionError):
                continue
