"""Small projects that are onboarded as users do it, and the finish that is then stopped."""

from stacks import FEE_PY

BY_DAY = "from fee import fee\n\n\ndef test_by_day():\n    assert fee(3) == 60\n"
MORE = "\n\ndef test_more():\n    assert 1 + 1 == 2\n"
PYTHON = {"fee.py": FEE_PY, "tests/test_fee.py": BY_DAY}
NODE_TEST = (
    'require("node:test")("by day", () => require("assert").equal(require("../fee.js")(3), 60));\n'
)
CRATE = '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n'
FEE_RS = "pub fn fee(days: u32) -> u32 {\n    days * 20\n}\n"
RUST_TEST = "#[test]\nfn by_day() {\n    assert_eq!(crate::fee(3), 60);\n}\n"


def begin(repo, files, *flags, ignored=None, later=""):
    """Onboard a project, and claim a task. `later` is a red test that another task waits for."""
    repo.commit(files)
    if ignored:
        repo.append(".git/info/exclude", "".join(f"/{name.split('/')[0]}\n" for name in ignored))
        repo.write(ignored)
    repo.ok("onboard", *flags)
    repo.ok("task", "add", "Work")
    if later:
        repo.ok("task", "add", "Later", "--acceptance", f"test:{later}")
    repo.ok("claim", "T1")
    return repo


def stopped(repo, code):
    head = repo.head
    ran = repo.done()
    assert ran.code == code, ran.text
    assert repo.head == head
    return ran.text
