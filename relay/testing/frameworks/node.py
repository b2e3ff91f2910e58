"""`node --test`."""

import json
from pathlib import Path

from relay.testing.frameworks.base import REPORTERS, NoReport, Run, json_lines, report_text
from relay.testing.results import EMPTY, PASSED, Outcome

SUFFIXES: tuple[str, ...] = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
SELECTS_FILES = True


def command(run: Run) -> list[str]:
    # Through the environment, because Node takes no options after a script's file names.
    options = [f"--test-reporter={(REPORTERS / 'node_report.mjs').as_uri()}"]
    written = " ".join([*run.suite.command, _test_script(run.folder)])
    reporters = written.count("--test-reporter") - 2 * written.count("--test-reporter-destination")
    options += ["--test-reporter-destination=stdout"] * (1 + reporters)
    run.env["NODE_OPTIONS"] = " ".join([run.env.get("NODE_OPTIONS", ""), *options]).strip()
    run.env["RELAY_TEST_REPORT"] = str(run.report)
    return run.with_arguments(*run.file_arguments)


def read(run: Run, output: str) -> list[Outcome]:
    records = list(json_lines(report_text(run)))
    if not records or "finished" not in records[-1]:
        raise NoReport("exited before its tests had finished")
    tests = []
    for record in (record for record in records if "finished" not in record):
        name = " > ".join(record["path"])
        file = run.relative(_path(record["file"]) or name)
        if name.endswith(SUFFIXES) and run.relative(name) == file:
            # Node reports a file that is empty or exits early as one pass named after the file.
            tests.append(Outcome(file, "", record["result"].replace(PASSED, EMPTY)))
        else:
            tests.append(Outcome(file, name, record["result"], record["detail"]))
    return tests


def listing(run: Run) -> None:
    return None


def count(output: str) -> tuple[int, str]:
    return 0, "test file"


def _path(file: str) -> str:
    from urllib.parse import urlparse
    from urllib.request import url2pathname

    return url2pathname(urlparse(file).path) if file.startswith("file:") else file


def _test_script(folder: Path) -> str:
    try:
        return str(json.loads((folder / "package.json").read_bytes())["scripts"]["test"])
    except (OSError, ValueError, LookupError, TypeError):
        return ""
