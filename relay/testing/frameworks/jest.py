"""Jest."""

import json

from relay.testing.frameworks import node
from relay.testing.frameworks.base import NoReport, Run, report_text
from relay.testing.results import FAILED, PASSED, SKIPPED, Outcome

SUFFIXES: tuple[str, ...] = node.SUFFIXES
SELECTS_FILES = True


def command(run: Run) -> list[str]:
    files = ["--runTestsByPath", *run.file_arguments] if run.files else []
    return run.with_arguments("--json", f"--outputFile={run.report}", *files)


def read(run: Run, output: str) -> list[Outcome]:
    tests = []
    for file in json.loads(report_text(run))["testResults"]:
        path, results = run.relative(file["name"]), []
        for test in file["assertionResults"]:
            name = " > ".join([*filter(None, test["ancestorTitles"]), test["title"]])
            result = test["status"] if test["status"] in (PASSED, FAILED) else SKIPPED
            detail = "\n".join(test.get("failureMessages") or ()).partition("\n    at ")[0]
            results.append(Outcome(path, name, result, detail[:1500]))
        if file["status"] == FAILED and not any(test.result == FAILED for test in results):
            results.append(Outcome(path, "", FAILED, file.get("message", "")[:1500]))
        tests += results
    if not tests:
        raise NoReport("ran no tests")
    return tests


def listing(run: Run) -> list[str]:
    return run.with_arguments("--listTests")


def count(output: str) -> tuple[int, str]:
    lines = [line.strip() for line in output.split("\n")]
    return sum(line.endswith(SUFFIXES) and line[0] not in ">$" for line in lines), "test file"
