"""The gate runs what the project runs, and accounts for each step of its command."""

import pytest
from real_projects import BY_DAY, CRATE, FEE_RS, MORE, NODE_TEST, PYTHON, RUST_TEST, begin, stopped
from stacks import FEE_JS, FEE_PY, UNITTEST_CASES, lend_node_tools, package
from support import need, posix_only

pytestmark = [posix_only, pytest.mark.slow]


def test_the_environment_is_the_callers(repo, monkeypatch):
    for name in ("NO_COLOR", "CI"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("FORCE_COLOR", "1")
    test = "import os\n\ndef test_it():\n    assert {'NO_COLOR', 'CI', 'FORCE_COLOR'} & set(os.environ) == {'FORCE_COLOR'}\n"

    assert "1 passed" in begin(repo, {"test_env.py": test}).finish()


def test_a_module_in_src_does_not_hide_the_standard_library(repo):
    files = {
        "src/fee.py": FEE_PY,
        "src/random.py": "raise SystemExit\n",
        "tests/test_fee.py": BY_DAY,
    }

    assert "1 passed" in begin(repo, files).finish()


def test_dependencies_that_are_a_link_to_a_folder_are_borrowed(repo):
    need("mocha")
    test = 'it("by day", () => require("assert").equal(require("../fee.js")(3), 60));\n'
    lend_node_tools(repo)
    (repo / "node_modules").rename(repo.path.parent / "shared_modules")
    (repo / "node_modules").symlink_to(repo.path.parent / "shared_modules")
    files = {"package.json": package("mocha"), "fee.js": FEE_JS, "test/fee.js": test}
    begin(repo, {**files, ".gitignore": "node_modules\n"})
    repo.append("test/fee.js", test.replace("by day", "again"))

    assert "2 passed" in repo.finish()


def test_a_script_that_starts_the_tests_gives_named_results(repo):
    script = "import os, unittest\nos.environ['SETTINGS'] = 'tests'\nunittest.main(module=None)\n"
    tests = "import os\nos.environ['SETTINGS']\n" + UNITTEST_CASES.replace("500", "2000")
    begin(repo, {"fee.py": FEE_PY, "test_fee.py": tests, "runtests.py": script})

    assert "2 passed" in repo.finish()


def test_a_file_that_the_suite_leaves_out_is_not_run_for_being_changed(repo):
    settings = "[pytest]\ntestpaths = tests\n"
    begin(
        repo,
        {**PYTHON, "pytest.ini": settings, "live/test_live.py": "def test_live():\n    assert 0\n"},
    )
    repo.append("live/test_live.py", MORE)
    repo.append("tests/test_fee.py", MORE)

    assert "2 passed" in repo.finish()


def test_tests_that_run_on_a_build_are_built_first_and_named_by_their_source(repo):
    need("npm")
    files = {
        "package.json": package("node --test dist/", scripts={"build": "sh build.sh"}),
        "build.sh": "mkdir -p dist/test; cp src/fee.ts dist/fee.js; cp src/test/fee.test.ts dist/test/fee.test.js\n",
        ".gitignore": "dist/\n",
        "src/fee.ts": FEE_JS,
        "src/test/fee.test.ts": NODE_TEST,
    }
    files["package.json"] = files["package.json"].replace("dist/", "dist/test/*.js")
    begin(repo, files)
    repo.run("sh", "build.sh")
    repo.edit("src/fee.ts", "20", "30")
    assert "src/test/fee.test.ts::by day" in stopped(repo, 1)

    repo.edit("src/fee.ts", "30", "20")
    repo.append("src/test/fee.test.ts", 'require("node:test")("more", () => {});\n')
    assert "2 passed" in repo.finish()


def test_a_scratch_build_stays_out_of_the_users_target_folder(repo, monkeypatch):
    need("cargo")
    monkeypatch.setenv("CARGO_TARGET_DIR", str(repo / "../target"))
    begin(
        repo,
        {"Cargo.toml": CRATE, "src/lib.rs": f"{FEE_RS}#[cfg(test)]\nmod tests {{\n{RUST_TEST}}}\n"},
    )
    repo.edit("src/lib.rs", "mod tests {", "mod tests {\n#[test]\nfn added() {}")

    repo.finish()

    assert "tests::added ... ok" in repo.run("cargo", "test").out


@pytest.mark.parametrize(
    ("command", "files", "later"),
    [
        ("pytest later && pytest tests", {"later/test_cap.py": "def test_cap():\n    assert 0\n"}, "later/test_cap.py"),
        (
            "python -m unittest test_cap && pytest tests",
            {"test_cap.py": UNITTEST_CASES.replace("(fee(3), 60)", "(1, 1)")},
            "test_cap.py::Fees::test_a_cap",
        ),
        pytest.param(
            "node --test cap.test.js && pytest tests",
            {"cap.test.js": 'require("node:test")("caps", () => { throw Error("not yet"); });\n'},
            "cap.test.js",
        ),
    ],
)  # fmt: skip
def test_the_rest_of_a_chain_runs_after_a_tolerated_failure(repo, command, files, later):
    begin(repo, {**PYTHON, **files, "conftest.py": ""}, "--test-command", command, later=later)
    repo.edit("fee.py", "20", "30")
    assert "tests/test_fee.py::test_by_day" in stopped(repo, 1)

    repo.edit("fee.py", "30", "20 * 1")
    assert f"tolerated: {later}" in repo.finish()


def test_a_tolerated_failure_does_not_excuse_a_later_step_that_names_no_tests(repo):
    files = {"test_cap.py": "def test_cap():\n    assert 0\n", "rate": "20"}
    begin(repo, files, "--test-command", "pytest && grep -q 20 rate", later="test_cap.py")
    repo.write({"rate": "30"})

    assert "a later step of its command failed" in stopped(repo, 1)


def test_a_new_package_that_git_takes_for_build_output_is_missed(repo):
    begin(repo, {**PYTHON, ".gitignore": "build/\n"})
    repo.write({"build/__init__.py": FEE_PY, "fee.py": "from build import fee\n"})

    assert "git ignores build/" in stopped(repo, 1)


def test_what_a_build_rewrites_is_taken_in_when_the_command_is_repeated(repo):
    command = "sh -c 'cp fee.py bundle.txt'"
    begin(repo, {"fee.py": FEE_PY, "bundle.txt": FEE_PY}, "--test-command", command)
    repo.append("fee.py", "RATE = 20\n")

    assert "takes in what a build wrote" in stopped(repo, 1)
    repo.finish()
    assert "RATE" in repo.git("show", "HEAD:bundle.txt")
