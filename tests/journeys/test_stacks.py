"""With a bare `onboard`, on each runner: honest work commits, and a bug does not."""

import pytest
import stacks
from support import posix_only

pytestmark = posix_only
QUICK = ("UNITTEST", "RSPEC", "PHPUNIT", "BUN")
SLOW = (
    *("DJANGO", "MOCHA", "TAPE", "NODE_TAP", "AVA", "JEST", "BUN_WITHOUT_A_SCRIPT", "GO"),
    *("MINITEST", "TEST_UNIT", "CTEST", "MAVEN", "GRADLE"),
)


@pytest.mark.parametrize(
    "name", [*QUICK, *(pytest.param(name, marks=pytest.mark.slow) for name in SLOW)]
)
def test_a_red_test_that_is_tolerated_hides_no_other(repo, monkeypatch, name):
    stack = getattr(stacks, name)
    for variable, value in stack.env.items():
        monkeypatch.setenv(variable, value)
    (suite,) = stack.onboard(repo)["suites"]
    assert (suite["runner"], suite["problem"]) == (stack.runner, "")
    repo.configure(gate={"proofSeconds": 300})
    repo.ok("task", "add", "Tidy up")
    repo.ok("task", "add", "Change the rate")
    repo.ok("task", "add", "Cap the fee", "--acceptance", f"test:{stack.red}")

    repo.ok("claim", "T1")
    repo.append(stack.source, "\n")
    receipt = repo.finish()
    assert "1 passed, 0 skipped" in receipt
    assert f"tolerated: {stack.red}" in receipt
    assert "| proof unknown | no code changed" in receipt

    repo.ok("claim", "T2")
    repo.edit(stack.source, "20", "300")
    repo.edit(stack.tests, "60", "900")
    weakened = repo.done("--json", task="T002")
    assert weakened.code == 3, weakened.text
    assert f"The inherited tests fail on the new code: {stack.by_day}." in weakened.json["message"]
    # The edited test does tell the old code from the new.
    assert weakened.json["evidence"]["proof"] == "proved", weakened.json["evidence"]
    assert weakened.json["evidence"]["reason"].startswith(f"{stack.by_day} fails without")


def test_under_bun_a_test_whose_module_is_still_to_be_written_proves_the_work(repo):
    stacks.BUN_WITHOUT_A_SCRIPT.onboard(repo)
    test = 'import { expect, test } from "bun:test";\nimport { cap } from "./cap";\n'
    test += 'test("caps", () => expect(cap(9)).toBe(5));\n'
    repo.ok("task", "add", "Cap", "--acceptance", "test:cap.test.ts")
    repo.commit({"cap.test.ts": test, "fee.test.ts": None})
    repo.ok("claim", "T1")
    assert "Cannot find module" in repo.done().text

    repo.write({"cap.ts": "export function cap(n: number) {\n  return Math.min(n, 5);\n}\n"})

    assert repo.done("--json").json["evidence"]["proof"] == "proved"
