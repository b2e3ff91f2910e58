"""The inherited tests get what they need before the change is blamed for their failure."""

import json

import pytest
from real_projects import BY_DAY, MORE, NODE_TEST, PYTHON, begin, stopped
from stacks import CTEST, FEE_C, FEE_JS, FEE_PY, FEE_TEST_C
from support import need, posix_only

pytestmark = [posix_only, pytest.mark.slow]


def test_the_inherited_tests_get_the_tags_and_the_build_output_that_they_need(repo):
    tests = (
        "import os, subprocess, pytest\nfrom fee import fee\n\n"
        "def test_version():\n    assert subprocess.check_output(['git', 'describe', '--tags']).startswith(b'v1')\n\n"
        "@pytest.mark.skipif(not os.path.exists('build/days'), reason='not built')\n"
        "def test_by_day():\n    assert fee(int(open('build/days').read())) == 60\n"
    )
    repo.git("tag", "v1.0")
    begin(repo, {"fee.py": FEE_PY, "test_fee.py": tests}, ignored={"build/days": "3"})
    repo.edit("fee.py", "20", "30")
    repo.edit("test_fee.py", "60", "90")
    assert "inherited tests fail on the new code: test_fee.py::test_by_day." in stopped(repo, 3)

    repo.write({"fee.py": FEE_PY, "test_fee.py": tests + MORE})
    assert "3 passed" in repo.finish()


def test_what_cannot_be_supplied_is_named_and_linking_it_mends_that(repo):
    tests = "def test_built():\n    open('build/CMakeCache.txt')\n"
    begin(repo, {"test_build.py": tests}, ignored={"build/CMakeCache.txt": ""})
    repo.append("test_build.py", MORE)

    said = stopped(repo, 3)
    assert "cannot pass even as it is now" in said
    assert "add it to gate.link: build" in said

    repo.configure(gate={"link": ["build"]})
    assert repo.json("session", "end", "--done", "T1", "--summary", "More")["holds"] == [
        "The manifest changed: gate.link"
    ]


def test_a_test_that_needs_an_earlier_file_is_run_with_it(repo):
    first = "import fee\n\ndef test_first():\n    fee.ready = True\n"
    second = "import fee\n\ndef test_second():\n    assert fee.ready\n"
    begin(repo, {"fee.py": "", "test_a.py": first, "test_b.py": second})
    repo.append("test_b.py", MORE)

    assert "3 passed" in repo.finish()


def test_old_tests_need_not_meet_a_coverage_threshold_on_new_code(repo):
    settings = "[pytest]\naddopts = -p pytest_cov --cov=fee --cov-fail-under=100\n"
    begin(
        repo,
        {**PYTHON, "pytest.ini": settings, "tests/conftest.py": "", ".gitignore": ".coverage\n"},
    )
    repo.append("fee.py", "\n\ndef refund(days):\n    return -fee(days)\n")
    assert "below its coverage threshold" in stopped(repo, 1)

    repo.append("tests/conftest.py", "import os\n")
    repo.append(
        "tests/test_fee.py",
        "\n\ndef test_refund():\n    assert __import__('fee').refund(1) == -20\n",
    )
    assert "2 passed" in repo.finish()


def test_a_makefile_keeps_its_new_sources_and_gets_its_old_test_rules_back(repo):
    need("make", "cc")
    makefile = "test:\n\tmkdir -p build && cc fee.c fee_test.c -o build/fee\n\tbuild/fee\n"
    begin(
        repo,
        {"Makefile": makefile, "fee.c": FEE_C, "fee_test.c": FEE_TEST_C, ".gitignore": "build/\n"},
    )
    repo.write({"src/rate.c": "int rate(void) { return 30; }\n"})
    repo.write({"fee.c": "int rate(void);\n" + FEE_C.replace("20", "rate()")})
    repo.edit("Makefile", "cc fee.c", "cc fee.c src/rate.c")
    repo.edit("fee_test.c", "60", "90")
    assert "The inherited tests fail" in stopped(repo, 3)

    repo.edit("fee_test.c", "90", "60")
    repo.edit("Makefile", "\tbuild/fee", "\t-build/fee")
    assert "The inherited tests fail" in stopped(repo, 3)

    repo.edit("Makefile", "\t-build/fee", "\tbuild/fee")
    repo.edit("src/rate.c", "30", "20")
    repo.finish()


def test_a_test_that_is_dropped_from_cmakes_list_is_still_inherited(repo):
    need("cmake", "cc")
    begin(repo, CTEST.files, later="cap")
    repo.write({"src/rate.c": "int rate(void) { return 30; }\n"})
    repo.write({"src/fee.c": "int rate(void);\n" + FEE_C.replace("20", "rate()")})
    repo.edit("CMakeLists.txt", "src/fee.c", "src/fee.c src/rate.c")
    repo.edit("tests/CMakeLists.txt", "COMMAND by_day", "COMMAND true")

    assert "inherited tests fail on the new code: by_day." in stopped(repo, 3)


@pytest.mark.parametrize("module", ["shop.spec.rates", "shop.test.rates", "shop.test_rates"])
def test_product_code_that_is_named_like_a_test_is_not_put_back(repo, module):
    path = module.replace(".", "/") + ".py"
    fee = f"from {module} import RATE\n\ndef fee(days):\n    return days * RATE\n"
    begin(repo, {**PYTHON, "fee.py": fee, path: "RATE = 20\n"})
    repo.edit(path, "RATE", "DAILY")
    repo.edit("fee.py", "RATE", "DAILY")

    assert "tests changed" not in repo.finish()


def test_an_import_that_the_work_adds_does_not_make_a_helper_product(repo):
    helper = {"shop/test/expected.py": "FEE = 60\n"}
    tests = "from shop.test.expected import FEE\n" + BY_DAY.replace("60", "FEE")
    begin(repo, {**PYTHON, **helper, "tests/test_fee.py": tests})
    repo.write({"fee.py": "import shop.test.expected\n" + FEE_PY.replace("20", "30")})
    repo.edit("shop/test/expected.py", "60", "90")

    assert "test_by_day" in stopped(repo, 3)


def test_a_coverage_threshold_before_a_later_step_does_not_hold_new_code(repo):
    need("c8")
    scripts = {"test": "c8 --100 node --test fee.test.js && node check-types.js"}
    test = NODE_TEST.replace("../", "./")
    files = {"package.json": json.dumps({"scripts": scripts}), ".gitignore": "coverage\n"}
    begin(repo, {**files, "fee.js": FEE_JS, "fee.test.js": test, "check-types.js": ""})
    repo.append("fee.js", "module.exports.rate = () => {\n  return 20;\n};\n")
    assert "threshold" in stopped(repo, 1)

    repo.append("fee.test.js", test.replace("by day", "rate").replace("(3), 60", ".rate(), 20"))
    repo.finish()
