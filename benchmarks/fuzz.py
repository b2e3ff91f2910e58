"""Fuzz the parsers with atheris: `pip install atheris`, then `python fuzz.py -max_total_time=60`.

A parser may refuse its input with a RelayError, or a runner with one of UNREADABLE; nothing else.
"""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["relay"]):
    from relay.documents import json_text
    from relay.documents.decisions import Decisions
    from relay.documents.entry_file import EntryFile
    from relay.documents.log import Log
    from relay.documents.manifest import Suite, parse_manifest
    from relay.documents.merge import conflicting_sides, merge
    from relay.documents.pending import Ledger, Pending, ledger_after
    from relay.documents.tasks import DONE, TaskList
    from relay.errors import RelayError
    from relay.exchange.manifest import Package
    from relay.testing.frameworks import all_frameworks
    from relay.testing.frameworks.base import NoReport, Run
    from relay.testing.launches import Launch, json_lines
    from relay.testing.run_suite import UNREADABLE
    from relay.testing.steps import Steps

    # They are imported on first use, which must be here for atheris to instrument them.
    FRAMEWORKS = all_frameworks().values()

# Each byte above 127 stands for one of these, so that mutation finds structure quickly.
PIECES = (
    # Markdown documents
    "\n- [ ] T1 ",
    "\n* [x] T2",
    "\n  - [~] T3 ",
    "\n  After: T1",
    "\n  Notes: ",
    "\n  > ",
    "\n## Done\n",
    "\n## To do\n",
    "\n## 2026-01-02 10:00 | model=a | task=T1 done",
    "\r\n",
    "\n- Summary: ",
    "\n<!--",
    "-->",
    "\n```",
    "  (2026-01-02)",
    "\n# Tasks\n",
    "\n# Log\n",
    "\n<<<<<<< a\n",
    "\n=======\n",
    "\n>>>>>>> b\n",
    "\u3000",
    "：",
    "<!-- relay:generated ",
    # Manifests
    '{"gate":',
    '{"suites":[',
    '{"command":["a"]',
    '"version":',
    '"onboardedAt":',
    "null",
    "}",
    '{"id":"a/b","version":"1.0.0","description":"c",',
    '"files":[',
    '"deps":[',
    '"verify":',
    # Test reports
    '{"file":"a","name":"b","root":"","result":"passed","detail":"","path":[]}\n',
    "]",
    "1e999",
    '{"Action":"fail","Package":"a","Test":"T"}\n',
    '{"testResults":[',
    "\ntest a ... ok",
    "\n     Running a (b)\n",
    '<testsuite><testcase name="a" classname="',
    '"/></testsuite>',
)
FOLDER = Path(tempfile.mkdtemp())


def task_ids(tasks: TaskList) -> list[str]:
    return sorted(task.id for task in tasks)


def documents(text: str) -> None:
    tasks = TaskList(text)
    assert tasks.replace_all((task, task.block) for task in tasks).text == text
    for task in list(tasks.by_id.values())[:3]:
        edited = tasks.put(task.with_mark(DONE, "2026-01-02").with_fields({"Notes": "n"}, "en"))
        assert task_ids(edited) == task_ids(tasks)
    tasks.near_misses()
    tasks.cycle()
    tasks.plain_checkboxes()
    EntryFile.parse(text)
    for entry in Log(text):
        _ = entry.time, entry.fields  # They are parsed on first use.
    for decision in Decisions(text):
        decision.superseded("en")
    ledger_after(Ledger(tasks, Log(text), Decisions(text)), [Pending.parse(text)])
    base = text[: len(text) // 2]
    ours, theirs = conflicting_sides(text) or (text, text[5:])
    for name in ("TASKS.md", "LOG.md", "DECISIONS.md"):
        merge(name, base, ours, theirs)


def manifests(text: str) -> None:
    with suppress(RelayError):
        parse_manifest(text)
        assert json_text.loads(json_text.with_value(text, ("a", "b"), 1), "")["a"]["b"] == 1
    with suppress(RelayError):
        Package.read(text.encode(), "")


def reports(text: str) -> None:
    suite = Suite(name="", command=("",), report="report")
    steps = Steps(commands=(), takes_arguments=False, wrappers=(), folders=())
    run = Run(suite, steps, root=FOLDER, home=FOLDER, workdir=FOLDER, env={})
    run.reports.mkdir(exist_ok=True)
    for path in (FOLDER / "report", run.reports / "junit.xml"):
        path.write_text(text)
    launch = Launch("", FOLDER, FOLDER / "report", tests=list(json_lines(text)), finished=True)
    for framework in FRAMEWORKS:
        with suppress(NoReport, *UNREADABLE):
            framework.read(run, text)
        with suppress(NoReport, *UNREADABLE):
            framework.read_launch(run, launch)


def fuzz(data: bytes) -> None:
    """The first byte picks the parsers, and the rest is their input."""
    if not data:
        return
    targets = (documents, documents, manifests, reports)
    target = targets[data[0] % len(targets)]
    target("".join(expand(byte) for byte in data[1:]))


def expand(byte: int) -> str:
    if byte < 128:
        return chr(byte)
    return PIECES[byte % len(PIECES)]


if __name__ == "__main__":
    atheris.Setup(sys.argv, fuzz)
    atheris.Fuzz()
