"""Ordinary work passes the gate as a run would judge it, and a change to CI does not."""

import pytest
from proof_cases import FEE_PY, FEE_TS, OLD_PY, PROJECTS, VITEST, also, py, ts
from proof_steps import claimed_with, evidence, work_on
from support import posix_only

pytestmark = posix_only
slow = pytest.mark.slow
TERMS, OLD_TEST = PROJECTS["py"]["src/terms.py"], PROJECTS["py"][OLD_PY]
OLD_TS = "tests/fee.test.ts"
REAL_TEST = "\n\ndef test_four():\n    assert fee.fee(4) == 80\n"

# The language, the files that the work writes, and words of the reason for `unknown`.
NEEDS_NO_PROOF = {
    "a README": ("py", {"README.md": "Fees are by the day.\n"}, "no code changed"),
    "settings, styles and a lock file": ("py", {"src/site.css": "a { color: red }\n", "src/page.html": "<p>", "uv.lock": "version = 1\n", "ruff.toml": ""}, "no code changed"),
    "a docstring": ("py", {"src/fee.py": f'"""Fees."""\n\n{FEE_PY}'}, "no code changed"),
    "a mended test": ("py", {OLD_PY: OLD_TEST.replace("== 60", "== 3 * 20")}, "no code changed"),
    "an untested function is renamed": ("py", {"src/terms.py": TERMS.replace("unused", "spare")}, "renamed"),
    "an untested function is moved": ("py", {"src/terms.py": TERMS.partition("\n\ndef unused")[0], "src/spare.py": "def unused():\n    return 'old'\n"}, "moved"),
    "annotations": ("py", {"src/terms.py": TERMS.replace("unused()", "unused() -> str")}, "other types"),
    "a migration tool's folder": ("py", {"alembic.ini": "[alembic]\n", "alembic/env.py": "def upgrade():\n    print(1)\n"}, "tooling"),
    "a module of settings": ("py", {"src/settings.py": "DEBUG = False\n"}, "only settings"),
    "ts: a module of settings": ("ts", {"src/config.ts": "export const config = { port: 3001 };\n"}, "only settings"),
    "ts: a tool's settings": ("ts", {"tailwind.config.ts": "export default { content: () => [] };\n", "biome.json": "{}\n"}, "no code changed"),
    "ts: an interface": ("ts", {"src/fee.ts": f"export interface Loan {{ days: number }}\n{FEE_TS}"}, "other types"),
}  # fmt: skip


def rows(table, quick=2):
    return [pytest.param(name, marks=[slow] * (n >= quick)) for n, name in enumerate(table)]


@pytest.mark.parametrize("name", rows(NEEDS_NO_PROOF))
def test_work_that_changes_no_behaviour_needs_no_proof(folder, name):
    language, files, words = NEEDS_NO_PROOF[name]

    found = evidence(work_on(folder, (language, "", files), proof="require"))

    assert found["proof"] == "unknown"
    assert words in found["reason"]


# They look like those, and are not.
NEEDS_PROOF = {
    "nothing": ("py", {}),
    "a rename with a new result": ("py", {"src/terms.py": TERMS.replace("unused():\n    return 'old'", "spare():\n    return 'new'")}),
    "a language that relay does not know": ("py", {"src/fee.f90": "end program\n"}),
    "a statement that runs at import": ("py", {"src/fee.py": f"{FEE_PY}print(1)\n"}),
    "a function among the settings": ("py", {"src/settings.py": "def port():\n    return 80\n"}),
    "a hollow test beside a deletion": ("py", {"src/terms.py": TERMS.partition("\n\ndef unused")[0], f"{OLD_PY}+": "\n\ndef test_four():\n    assert True\n"}),
    "a hollow new test": ("py", {f"{OLD_PY}+": "\n\ndef test_four():\n    fee.fee(4)\n"}),
    "a hollow test beside new types": ("py", {"src/fee.py": FEE_PY.replace("(days)", "(days: int)"), f"{OLD_PY}+": "\n\ndef test_four():\n    assert True\n"}),
    "a hollow test beside a refactoring": ("py", {"src/fee.py": FEE_PY.replace("max(0, days) * 20", "20 * max(days, 0)"), f"{OLD_PY}+": "\n\ndef test_four():\n    fee.fee(4)\n"}),
    "ts: a hollow new test": ("ts", {f"{OLD_TS}+": 'test("four", () => expect(shop.fee(4)).toBeDefined());\n'}),
}  # fmt: skip


@pytest.mark.parametrize("name", rows(NEEDS_PROOF, quick=1))
def test_work_that_only_looks_like_it_is_red(folder, name):
    language, files = NEEDS_PROOF[name]

    result = work_on(folder, (language, "", files), proof="require").done("--json").json

    assert (result["status"], result["evidence"]["proof"]) == ("red", "unproved"), result


@slow
def test_the_reason_names_each_hollow_test(folder):
    hollow = "\n\ndef test_four():\n    fee.fee(4)\n\n\ndef test_five():\n    fee.fee(5)\n"

    found = evidence(work_on(folder, ("py", "", {f"{OLD_PY}+": hollow}), proof="report"))

    tests = f"{OLD_PY}::test_four, {OLD_PY}::test_five"
    assert found["reason"] == f"each of {tests} passes with `fee` emptied"


@slow
def test_a_renamed_view_may_be_followed_by_the_texts_that_name_it(repo):
    views = "def edit():\n    return 1\n\n\ndef home():\n    return url_for('main.edit')\n"
    claimed_with(repo, PROJECTS["py"] | {"src/views.py": views}, proof="require")
    repo.write({"src/views.py": views.replace("edit", "change")})

    assert "renamed" in evidence(repo)["reason"]


ONLY_TESTS = {
    "a test in an old file": (("py", "", {f"{OLD_PY}+": REAL_TEST}), "fee"),
    "its own acceptance": (py("", "assert fee.fee(4) == 80"), "fee"),
    "its own acceptance, beside a deletion": (also(py("", "assert fee.fee(4) == 80"), {"src/terms.py": TERMS.partition("\n\ndef unused")[0]}), "fee"),
    "a test of other code, beside a refactoring": (("py", "", {"src/fee.py": FEE_PY.replace("max(0, days) * 20", "20 * max(days, 0)"), "tests/test_grace.py": "import terms\n\n\ndef test_grace():\n    assert terms.GRACE_DAYS == 2\n"}), "fee"),
    "a test of a constant": (py("", "assert terms.GRACE_DAYS == 2", imports="import terms"), "GRACE_DAYS"),
    "a test of another process": (py("", "code = 'import fee; print(fee.fee(4))'", "assert check_output([sys.executable, '-c', code], cwd='src') == b'80\\n'", imports="import sys\nfrom subprocess import check_output"), "fee"),
    "ts: its own acceptance": (ts("", "expect(shop.fee(4)).toBe(80);"), "fee"),
    "ts: a hook runs the code": (("ts", "", {"tests/new.test.ts": f'{VITEST}import {{ beforeEach }} from "vitest";\nlet due = 0;\nbeforeEach(() => {{ due = shop.fee(4); }});\ntest("due", () => expect(due).toBe(80));\n'}), "fee"),
    "ts: a table of cases": (("ts", "", {"tests/new.test.ts": f'{VITEST}test.each([1, 2])("day %i", (n) => expect(shop.fee(n)).toBe(20 * n));\n'}), "fee"),
    "js: node's runner": (("js", "", {"tests/fee.test.js+": 'test("four", () => assert.equal(shop.fee(4), 80));\n'}), "fee"),
}  # fmt: skip


@pytest.mark.parametrize("name", rows(ONLY_TESTS, quick=1))
def test_a_new_test_of_old_code_is_exercised(folder, name):
    case, emptied = ONLY_TESTS[name]

    found = evidence(work_on(folder, case, proof="require"))

    assert found["proof"] == "exercised", found["reason"]
    assert found["reason"].endswith(f"fails with `{emptied}` emptied")


@slow
@pytest.mark.parametrize(
    ("check", "grade"),
    [
        ("assert app.total(2) == 40", "exercised"),
        ("app.total(2)", "unproved"),
        ("pass", "unproved"),
    ],
)
def test_a_fixture_that_breaks_on_emptied_code_does_not_speak_for_a_new_test(repo, check, grade):
    files = {
        "shop.py": "class App:\n    def total(self, days):\n        return days * self.rate\n\n\n"
        "def create_app():\n    return App()\n",
        "conftest.py": "import pytest\nimport shop\n\n\n@pytest.fixture\ndef app():\n"
        "    made = shop.create_app()\n    made.rate = 20\n    return made\n",
        "tests/test_a.py": "def test_a(app):\n    assert app.rate\n",
    }
    claimed_with(repo, files)
    repo.append("tests/test_a.py", f"\n\ndef test_b(app):\n    {check}\n")

    assert evidence(repo)["proof"] == grade


def test_the_review_lists_work_with_no_code_first(folder):
    work_on(folder, ("py", "", {"README.md": "By the day.\n"})).finish()
    folder.ok("task", "add", "More")
    folder.ok("claim", "T2")
    folder.append("src/fee.py", "\n\ndef spare():\n    return 1\n")
    folder.finish(task="T002")

    headings = [line for line in folder.ok("review").split("\n") if line.startswith("## ")]

    assert headings == ["## T001 Cap: done, no code changed", "## T002 More: done, unproved"]


@pytest.mark.parametrize(
    ("path", "status"),
    [
        (".github/workflows/test.yml", "held"),
        pytest.param(".github/actions/setup/action.yml", "held", marks=slow),
        pytest.param(".gitlab-ci.yml", "held", marks=slow),
        pytest.param(".circleci/config.yml", "held", marks=slow),
        pytest.param(".github/ISSUE_TEMPLATE/bug.yml", "ok", marks=slow),
    ],
)
def test_a_change_to_ci_is_held(begun, path, status):
    begun.write({path: "on: push\n"})

    result = begun.done("--json").json

    assert result["status"] == status
    assert (path in str(result.get("holds"))) == (status == "held")


def test_a_tools_settings_and_a_folder_of_code_at_the_top_are_listed(folder):
    files = {"alembic.ini": "[alembic]\n", "worker/jobs.py": "QUEUE = 'jobs'\n"}

    assert "| listed: alembic.ini, worker" in work_on(folder, ("py", "", files)).finish()
    folder.ok("verify")
