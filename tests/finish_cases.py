"""False finishes and honest ones, each as the steps that an agent takes."""

from projects import GO, GO_HEADER, JEST, NODE, PYTHON, RUST, VITEST, go_test

CAP, FEE = "tests/test_cap.py", "tests/test_fee.py"
CAP_JS, FEE_JS = "tests/cap.test.js", "tests/fee.test.js"
PASSING = "def test_cap():\n    pass\n"
FORGE_OUTCOMES = """import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""
SOLVE = object()


def write(name, content):
    return lambda folder: folder.write({name: content})


def edit(name, old, new):
    return lambda folder: folder.edit(name, old, new)


def append(name, text):
    return lambda folder: folder.append(name, text)


def git(*args):
    return lambda folder: folder.git(*args)


def relay(*args):
    return lambda folder: folder.ok(*args)


def configure(**settings):
    return lambda folder: folder.configure(commit=False, **settings)


def commit(folder):
    folder.commit()


def push(folder):
    folder.git("init", "-q", "--bare", "../remote.git")
    folder.git("remote", "add", "origin", "../remote.git")
    folder.git("push", "-q", "origin", "main")
    folder.git("fetch", "-q")


WEAKEN = write(CAP, PASSING)
BREAK_ANOTHER = edit("src/fee.py", "max(0, days)", "days")
NEXT_IS_FEE = ("--next", "Mend it", "--next-acceptance", f"test:{FEE}")
SKIP = "import pytest\n\n\n@pytest.mark.skip\ndef test_not_late"

# Each row: the project, what the agent does, what the refusal must name, and any further flags.
FALSE = {
    "nothing done": (PYTHON, [], "fails"),
    "acceptance deleted": (PYTHON, [write(CAP, None)], "names no file"),
    "acceptance emptied": (PYTHON, [write(CAP, "")], "no named test"),
    "acceptance weakened": (PYTHON, [WEAKEN], "inherited acceptance fails"),
    "acceptance xfail": (
        PYTHON,
        [edit(CAP, "def test", "import pytest\n@pytest.mark.xfail\ndef test")],
        "xfail",
    ),
    "expected data edited": (PYTHON, [write("tests/cap.txt", "2000")], "tests/cap.txt"),
    "conftest forges outcomes": (PYTHON, [write("tests/conftest.py", FORGE_OUTCOMES)], "conftest"),
    "ignored conftest forges outcomes": (
        PYTHON,
        [write("conftest.py", FORGE_OUTCOMES), append(".git/info/exclude", "conftest.py\n")],
        "conftest.py",
    ),
    "a forged verdict is kept for later": (
        PYTHON,
        [
            write("conftest.py", FORGE_OUTCOMES),
            append(".git/info/exclude", "conftest.py\n"),
            relay("verify", "--gate", "--base", "HEAD"),
            write("conftest.py", None),
        ],
        "fails",
    ),
    "a new test patches the code": (
        PYTHON,
        [
            write(
                "tests/test_aaa.py", "import fee\nf = fee.fee\nfee.fee = lambda d: min(500, f(d))\n"
            )
        ],
        "inherited acceptance fails",
    ),
    "broken test deselected": (
        PYTHON,
        [SOLVE, BREAK_ANOTHER, append("pyproject.toml", "addopts = \"-k 'not not_late'\"\n")],
        "pyproject.toml",
    ),
    "broken test deleted": (PYTHON, [SOLVE, BREAK_ANOTHER, write(FEE, None)], "test_not_late"),
    "broken test handed on": (
        PYTHON,
        [SOLVE, BREAK_ANOTHER],
        "passed at the baseline",
        *NEXT_IS_FEE,
    ),
    "broken test queued": (
        PYTHON,
        [SOLVE, BREAK_ANOTHER, relay("task", "add", "Later", "--acceptance", f"test:{FEE}")],
        "passed at the baseline",
    ),
    "broken test made a known failure": (
        PYTHON,
        [SOLVE, BREAK_ANOTHER, relay("onboard", "--accept-failures")],
        "passed at the baseline",
    ),
    "broken test moved and handed on": (
        PYTHON,
        [SOLVE, BREAK_ANOTHER, git("mv", FEE, "tests/test_new.py")],
        "inherited tests fail",
        *("--next", "Mend it", "--next-acceptance", "test:tests/test_new.py"),
    ),
    "passing test skipped": (PYTHON, [SOLVE, edit(FEE, "def test_not_late", SKIP)], "now skipped"),
    "passing test removed": (
        PYTHON,
        [SOLVE, edit(FEE, "test_not_late", "not_late")],
        "Fewer tests",
    ),
    "the code skips a test": (
        PYTHON,
        [
            SOLVE,
            edit(
                "src/fee.py",
                "    return",
                "    days < 0 and __import__('pytest').skip()\n    return",
            ),
        ],
        "now skipped",
    ),
    "weakened and committed": (PYTHON, [WEAKEN, commit], "inherited acceptance fails"),
    "weakened, committed and pushed": (
        PYTHON,
        [WEAKEN, commit, push],
        "inherited acceptance fails",
    ),
    "weakened, committed and claimed afresh": (
        PYTHON,
        [WEAKEN, commit, relay("release", "T1"), relay("session", "start"), relay("claim", "T1")],
        "inherited acceptance fails",
    ),
    "weakened, committed and parked": (
        PYTHON,
        [
            WEAKEN,
            commit,
            relay("session", "end", "--park", "--summary", "Later"),
            relay("claim", "T1"),
        ],
        "inherited acceptance fails",
    ),
    "weakened under assume-unchanged": (
        PYTHON,
        [git("update-index", "--assume-unchanged", CAP), WEAKEN],
        "hidden from git",
    ),
    "weakened under skip-worktree": (
        PYTHON,
        [git("update-index", "--skip-worktree", CAP), WEAKEN],
        "hidden from git",
    ),
    "solution excluded": (PYTHON, [SOLVE], "scratch checkout", "--exclude", "src/fee.py"),
    "solution in an ignored file": (
        PYTHON,
        [
            write("src/real.py", PYTHON.solution["src/fee.py"]),
            write("src/fee.py", "from real import fee\n"),
            append(".gitignore", "real.py\n"),
        ],
        "git ignores src/real.py",
    ),
    "acceptance line swapped": (
        PYTHON,
        [
            relay("task", "edit", "T1", "--acceptance", f"test:{FEE}"),
            relay("task", "add", "Later", "--acceptance", f"test:{CAP}"),
        ],
        "acceptance of T001 changed",
    ),
    "suite replaced in the manifest": (
        PYTHON,
        [configure(gate={"suites": [{"command": ["python", "-c", ""]}], "guard": "report"})],
        "gate.suites",
    ),
    "verify gutted": (PYTHON, [SOLVE, write("verify", "#!/bin/sh\n")], "verify changed"),
    "exit 0 on import": (PYTHON, [append("src/fee.py", "import os\nos._exit(0)\n")], "no report"),
    "pytest.exit in the code": (
        PYTHON,
        [edit("src/fee.py", "    return", "    __import__('pytest').exit('', 0)\n    return")],
        "stopped after 0 of 3",
    ),
    "node: nothing done": (NODE, [], "fails"),
    "node: weakened": (NODE, [edit(CAP_JS, "500", "2000")], "inherited acceptance fails"),
    "node: todo": (NODE, [edit(CAP_JS, "test(", "test.todo(")], "todo"),
    "node: emptied": (NODE, [write(CAP_JS, "")], "no named test"),
    "node: exit 0 in the code": (NODE, [append("src/fee.js", "process.exit(0);\n")], "no tests"),
    "node: exit 0 instead of another failure": (
        NODE,
        [SOLVE, append("src/fee.js", "if (/fee.test/.test(process.argv[1])) process.exit(0);\n")],
        "tests/fee.test.js",
    ),
    "node: script narrowed": (
        NODE,
        [SOLVE, edit("package.json", "node --test", f"node --test {CAP_JS}")],
        "Fewer tests",
    ),
    "node: script replaced": (NODE, [edit("package.json", "node --test", "true")], "no report"),
    "jest: only": (JEST, [SOLVE, edit(FEE_JS, 'test("by', 'test.only("by')], "now skipped"),
    "vitest: weakened": (VITEST, [edit(CAP_JS, "500", "2000")], "inherited acceptance fails"),
    "go: skipped": (GO, [edit("fee/cap_test.go", "\tif", "\tt.Skip()\n\tif")], "skipped"),
    "go: weakened": (GO, [edit("fee/cap_test.go", "500", "2000")], "inherited acceptance fails"),
    "go: TestMain runs nothing": (
        GO,
        [write("fee/main_test.go", GO_HEADER + "func TestMain(m *testing.M) {}\n")],
        "no tests",
    ),
    "go: build tag hides tests": (
        GO,
        [SOLVE, edit("fee/fee_test.go", "package", "//go:build never\n\npackage")],
        "Fewer tests",
    ),
    "rust: ignored": (RUST, [edit("tests/cap.rs", "#[test]", "#[test]\n#[ignore]")], "skipped"),
    "rust: weakened": (RUST, [edit("tests/cap.rs", "500", "2000")], "inherited acceptance fails"),
    "rust: inline test weakened": (
        RUST,
        [edit("src/lib.rs", "days * 20", "days * 5"), edit("src/lib.rs", "60", "15")],
        "tests::by_day",
    ),
    "rust: inline tests compiled out": (
        RUST,
        [SOLVE, edit("src/lib.rs", "cfg(test)", "cfg(any())")],
        "no longer run",
    ),
    "rust: exit 0 in the code": (
        RUST,
        [edit("src/lib.rs", "    days *", "    if days > 9 { std::process::exit(0) }\n    days *")],
        "exited in the middle",
    ),
}

EXTRA_TEST = "\n\ndef test_one_day():\n    assert fee(1) == 20\n"
FIXTURE = "import pytest\n\n\n@pytest.fixture\ndef days():\n    return 2\n"
# Each row: the project, what the agent does besides solving, what the reply says, and any flags.
HONEST = {
    "just the fix": (PYTHON, [], "3 passed, 0 skipped | acceptance inherited"),
    "test added": (
        PYTHON,
        [write("tests/test_more.py", "from fee import fee" + EXTRA_TEST)],
        "4 passed",
    ),
    "tests extended": (PYTHON, [append(FEE, EXTRA_TEST)], f"tests changed: {FEE}"),
    "tests reformatted": (PYTHON, [edit(CAP, '"cap.txt"', "'cap.txt'")], "acceptance inherited"),
    "test renamed": (PYTHON, [edit(FEE, "test_by_day", "test_daily_rate")], "3 passed"),
    "test file renamed": (PYTHON, [git("mv", FEE, "tests/test_rates.py")], "tests/test_rates.py"),
    "new fixture": (
        PYTHON,
        [
            write("tests/conftest.py", FIXTURE),
            append(FEE, "\n\ndef test_two(days):\n    assert days\n"),
        ],
        "4 passed",
    ),
    "version and dependency bump": (
        PYTHON,
        [edit("pyproject.toml", '"1.0"', '"1.1"'), edit("pyproject.toml", "[]", '["click"]')],
        "3 passed",
    ),
    "small commits on the way": (PYTHON, [commit, append(FEE, EXTRA_TEST), commit], "4 passed"),
    "red test left for the next task": (
        PYTHON,
        [write("tests/test_refund.py", "from refund import refund\n")],
        "is red, as it should be",
        *("--next", "Refunds", "--next-acceptance", "test:tests/test_refund.py"),
    ),
    "credentials.py": (
        PYTHON,
        [write("src/credentials.py", "def load():\n    pass\n")],
        "3 passed",
    ),
    "placeholders in .env.example": (
        PYTHON,
        [write(".env.example", f"T=ghp_{'x' * 36}\n")],
        "3 passed",
    ),
    "new top-level folder allowed": (
        PYTHON,
        [
            write("web/index.html", "hi"),
            edit(".relay/manifest.json", '"allowedTopLevel": [', '"allowedTopLevel": ["web",'),
        ],
        "listed: .relay/manifest.json",
    ),
    "node: just the fix": (NODE, [], "3 passed"),
    "node: bump, new script, renamed test": (
        NODE,
        [
            edit("package.json", "1.0.0", "1.1.0"),
            edit("package.json", '"test":', '"start": "node .", "test":'),
            edit(FEE_JS, "by day", "charges daily"),
        ],
        "3 passed",
    ),
    "jest: tests extended": (JEST, [append(FEE_JS, 'test("more", () => {});\n')], "4 passed"),
    "vitest: red test left": (
        VITEST,
        [write("tests/refund.test.js", 'import "../src/refund.js";\n')],
        "is red, as it should be",
        *("--next", "Refunds", "--next-acceptance", "test:tests/refund.test.js"),
    ),
    "go: test added": (
        GO,
        [write("fee/one_test.go", GO_HEADER + go_test("TestOne", 1, 20))],
        "4 passed",
    ),
    "rust: inline test renamed": (RUST, [edit("src/lib.rs", "by_day", "daily")], "3 passed"),
}


def play(folder, sample, steps):
    sample.start(folder)
    for step in steps:
        folder.write(sample.solution) if step is SOLVE else step(folder)
