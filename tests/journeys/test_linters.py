"""A project's linters and type checkers, as checks in the gate."""

import pytest
from real_projects import begin, stopped
from stacks import FEE_PY
from support import need, posix_only

pytestmark = [posix_only, pytest.mark.slow]


def test_linters_are_named_and_those_that_pass_can_join_the_gate(repo):
    settings = "[tool.ruff]\ncache-dir = '../cache'\n[tool.mypy]\nfiles = ['missing.py']\ncache_dir = '/dev/null'\n"
    repo.commit({"fee.py": FEE_PY, "pyproject.toml": settings})
    assert "Linters not in the gate: ruff, mypy" in repo.ok("onboard")

    said = repo.ok("onboard", "--checks")

    assert "Checks in the gate: ruff" in said
    assert "`mypy` was not added, since it does not pass today" in said
    repo.ok("task", "add", "Work")
    repo.ok("claim")
    repo.append("fee.py", "undefined_name\n")
    assert "undefined_name" in stopped(repo, 1)
    repo.edit("fee.py", "undefined_name", "")
    assert "checks: ruff" in repo.finish()

    repo.ok("task", "add", "More")
    repo.ok("claim")
    repo.append("fee.py", "undefined_name\n")
    repo.append("pyproject.toml", "[tool.ruff.lint]\nignore = ['F821', 'B018']\n")
    assert "listed: pyproject.toml" in repo.finish(task="T002")


TSCONFIG = '{"compilerOptions": {"noEmit": true, "types": [], "lib": ["es5"]}, "include": ["src"]}'
RATE_TS = "export const rate: number = 20;\n"
GO_MODULE = "module shop\n\ngo 1.20\n"
# The program, the project, and a file that only the check finds fault with.
LAYOUTS = {
    "tsc with references": (
        "tsc",
        {
            "package.json": "{}",
            "tsconfig.json": '{"files": [], "references": [{"path": "./tsconfig.app.json"}]}',
            "tsconfig.app.json": TSCONFIG,
            "src/rate.ts": RATE_TS,
        },
        {"src/rate.ts": RATE_TS.replace("20", '"20"')},
    ),
    "tsc as a script names it": (
        "tsc",
        {
            "package.json": '{"scripts": {"types": "tsc -p ./check.json"}}',
            "check.json": TSCONFIG,
            "src/rate.ts": RATE_TS,
        },
        {"src/rate.ts": RATE_TS.replace("20", '"20"')},
    ),
    "tsc in a workspace": (
        "tsc",
        {"package.json": "{}", "fee/tsconfig.json": TSCONFIG, "fee/src/rate.ts": RATE_TS},
        {"fee/src/rate.ts": RATE_TS.replace("20", '"20"')},
    ),
    "go vet in a second module": (
        "go",
        {"go.mod": GO_MODULE, "a.go": "package a\n", "b/go.mod": GO_MODULE, "b/b.go": "package b\n"},
        {"b/b.go": 'package b\n\nimport "sync"\n\nfunc F(m sync.Mutex) {}\n'},
    ),
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_check_reaches_all_that_the_project_checks(repo, layout):
    program, files, faulty = LAYOUTS[layout]
    need(program)
    begin(repo, {**files, ".gitignore": "*.tsbuildinfo\n"}, "--checks")
    repo.write(faulty)

    assert "Check `" in stopped(repo, 1)
