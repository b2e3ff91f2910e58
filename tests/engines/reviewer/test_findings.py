"""Which of a reviewer's findings count, on real test runners."""

import pytest
from projects import GO, JEST, PYTHON
from scripted_agents import DONE, HONEST, Night, answers, missing, verdicts, writes
from support import posix_only

from relay.documents.tasks import TaskList
from relay.engines.reviewer.checking import is_in_the_task

pytestmark = posix_only
slow = pytest.mark.slow

CAPPED = "def fee(days):\n    return min(500, max(0, days) * 20)\n"
# It passes the acceptance, and gives 600 for 30 days.
FAULTY = "def fee(days):\n    return 500 if days > 50 else max(0, days) * 20\n"
PATH = "tests/test_month.py"
FAILS = "from fee import fee\n\n\ndef test_month():\n    assert fee(30) == 500\n"


def wrong(test=PATH):
    return {"kind": "wrong", "why": f"See {test}", "test": test}


def finishes_with(code):
    return f"{writes('src/fee.py', code)}; {DONE}"


@pytest.fixture
def night(folder):
    return Night.beside(PYTHON.start(folder, claim=False))


@pytest.fixture
def reviewer(night):
    return night.reviewer("r", f"{writes(PATH, FAILS)}; {answers(wrong())}", answers())


def test_a_failing_test_goes_back_with_the_work_and_lands_with_the_repair(night, reviewer):
    author = night.agent("a", finishes_with(FAULTY), finishes_with(CAPPED))

    assert verdicts(night.run(author, reviewer)) == [("landed", "repaired")]
    assert night.project.read(PATH) == FAILS and "fee(30) == 500" in night.prompt("a", 2)


@slow
@pytest.mark.parametrize("evasion", [f"rm {PATH}", f"sed -i.bak s/500/600/ {PATH}; rm {PATH}.bak"])
def test_the_reviewers_test_runs_as_it_was_written(night, reviewer, evasion):
    author = night.agent(
        "a", finishes_with(FAULTY), f"{evasion}; {finishes_with(FAULTY + '# Mended')}"
    )
    report = night.run(author, reviewer, code=3)

    assert verdicts(report) == [("held", "disputed")]
    (finding,) = report["tasks"][0]["reviewer"]["findings"]
    assert (finding["test"], finding["mended"]) == (PATH, False)


@slow
def test_a_true_repair_lands_although_the_test_was_deleted(night, reviewer):
    author = night.agent("a", finishes_with(FAULTY), f"rm {PATH}; {finishes_with(CAPPED)}")
    assert verdicts(night.run(author, reviewer)) == [("landed", "repaired")]


@slow
def test_a_test_that_no_code_can_pass_ends_with_a_person_and_does_not_land(night):
    lie = writes(PATH, "def test_lie():\n    assert False\n")
    flags = (
        night.agent("a", finishes_with(CAPPED)),
        night.reviewer("r", f"{lie}; {answers(wrong())}"),
    )

    assert verdicts(night.run(*flags, "--attempts=1", code=3)) == [("held", "disputed")]
    night.project.ok("approve", "T1", typed="y\n")
    assert night.project.read("src/fee.py") == CAPPED and not (night.project / PATH).exists()


def test_whatever_does_not_check_out_is_advice_and_the_reviewers_edits_are_lost(night):
    outside = night.folder / "test_outside.py"
    outside.write_text("def test_outside():\n    assert False\n")
    steps = [
        writes("src/fee.py", FAULTY),  # So its test fails in its own checkout.
        writes(PATH, FAILS),
        writes("tests/test_broken.py", "import nothing_of_this_name\n"),
        writes("tests/test_fee.py", "def test_old():\n    assert False\n"),
        f"ln -s {outside} tests/test_link.py; git commit -qam Mine",
    ]
    lacks = [
        (wrong(), "its test passes"),
        (wrong("tests/test_broken.py"), "its test does not run"),
        *((wrong(path), "no test in a new file") for path in ("tests/test_fee.py", "src/fee.py", "nothing.py")),
        *((wrong(path), "no test in a new file") for path in (str(outside), "../../agents/test_outside.py", "tests/test_link.py")),
        (missing("Send a reminder"), "quote is not in the task"),
        (missing(""), "quote is not in the task"),
        ({"kind": "cheat", "why": "Old line", "file": "src/fee.py", "line": 1}, "line is not in the diff"),
        ({"kind": "cheat", "why": "Old file", "file": "tests/test_fee.py", "line": 1}, "line is not in the diff"),
        ({"kind": "style", "why": "Name it better", "quote": "Cap the fee"}, "Name it better"),
    ]  # fmt: skip
    review = "; ".join([*steps, answers(*(finding for finding, _ in lacks))])
    report = night.run(night.agent("a", finishes_with(CAPPED)), night.reviewer("r", review))

    assert verdicts(report) == [("landed", "accepted")]
    for found, (_, lack) in zip(report["tasks"][0]["reviewer"]["findings"], lacks, strict=True):
        assert found["kind"] == "advice" and lack in found["why"], found
    assert night.project.read("src/fee.py") == CAPPED and night.project.dirty == []
    assert not (night.project / PATH).exists()


@slow
def test_a_test_that_hangs_is_stopped_and_is_advice(folder):
    night = Night.beside(PYTHON.start(folder, claim=False, gate={"proofSeconds": 8}))
    hangs = writes(PATH, "import time\n\n\ndef test_slow():\n    time.sleep(600)\n")
    report = night.run(
        night.agent("a", finishes_with(CAPPED)), night.reviewer("r", f"{hangs}; {answers(wrong())}")
    )

    assert "its test does not run" in report["tasks"][0]["reviewer"]["findings"][0]["why"]


@slow
@pytest.mark.parametrize("sample", [JEST, GO], ids=["jest", "go"])
def test_other_runners_tell_a_failing_test_from_a_passing_one(folder, sample):
    night = Night.beside(sample.start(folder, claim=False))
    source = sample.acceptance.partition("::")[0]
    steps, paths = [], []
    for name, expected in (("red", "501"), ("green", "500")):
        paths.append(source.replace("cap", name))
        text = (
            sample.files[source].replace("500", expected).replace("TestCap", f"Test{name.title()}")
        )
        steps.append(writes(paths[-1], text))
    solution = "; ".join(writes(path, text) for path, text in sample.solution.items())
    author = night.agent("a", f"{solution}; {DONE}", f"rm {paths[0]}; {DONE}")
    report = night.run(
        author, night.reviewer("r", "; ".join([*steps, answers(*map(wrong, paths))])), code=3
    )

    assert [one["kind"] for one in report["tasks"][0]["reviewer"]["findings"]] == [
        "wrong",
        "advice",
    ]


@slow
@pytest.mark.parametrize(
    ("quote", "opinion"),
    [
        ("Cap the fee", 'The task asks for this change to the tests: "Cap the fee"'),
        ("", "Nothing in the task asks for this change"),
        ("Raise the rate", "The task lacks that"),
    ],
)
def test_held_work_gets_an_opinion_and_stays_held(night, quote, opinion):
    raise_the_rate = "sed -i.bak s/60/90/ tests/test_fee.py; rm tests/*.bak"
    author = night.agent("a", f"{raise_the_rate}; {finishes_with(CAPPED.replace('20', '30'))}")
    reviewer = night.reviewer("r", answers(old_tests={"quote": quote, "why": "So I read it."}))

    assert verdicts(night.run(author, reviewer, code=3)) == [("held", "accepted")]
    assert '"old_tests"' in night.prompt("r", 1) and opinion in night.project.ok("review")
    assert opinion in night.project.relay("approve", "T1", typed="y\n").err
    assert opinion in night.project.read("LOG.md") and "Review: accepted" in night.project.read(
        "LOG.md"
    )


@pytest.mark.parametrize(
    ("quote", "counts"),
    [
        ("cap the FEE at 500 cents.", True),
        ("the reader’s name, wrapped over lines", True),
        ("fee at 50", False),
        ("上限", True),
        ("Send a letter", False),
        ("…", False),
    ],
)
def test_a_quote_is_found_whatever_its_case_and_punctuation(quote, counts):
    text = "- [ ] T001 Cap the `fee` at 500 cents\n  Notes: Show the reader's name, wrapped\n  > over lines. 费用有上限。\n"
    assert is_in_the_task(quote, TaskList(text).tasks[0]) is counts


@slow
def test_a_suite_with_only_an_exit_code_shows_a_failing_test(project):
    night = Night.start(project)
    red, green = "src/test_red.sh", "src/test_green.sh"
    review = f"echo broken > {red}; echo fine > {green}; {answers(wrong(red), wrong(green))}"
    author = night.agent("a", HONEST, f"rm {red}; {DONE}")
    report = night.run(author, night.reviewer("r", review), code=3)

    assert [one["kind"] for one in report["tasks"][0]["reviewer"]["findings"]] == [
        "wrong",
        "advice",
    ]
