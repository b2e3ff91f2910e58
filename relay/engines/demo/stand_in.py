"""A script that stands in for a coding agent. No model is involved: each step is written here.

`relay run` starts it in a task's worktree, with the prompt on stdin, as it would any agent. What
relay answers is not scripted.
"""

import os
import subprocess
import sys
from pathlib import Path

FIRST, SECOND = "stand-in-1", "stand-in-2"
# The exit code by which a program tells `relay run` that it has hit a usage limit.
_AT_A_LIMIT = 75
_DEAD_END = "Capping the days does not cap the fee once the rate changes"


def charge_a_fee() -> int:
    """The first attempt has a test that shows nothing. The second has a real one."""
    is_first_attempt = not Path("tests/test_fee.py").exists()
    write_fee("days * 20")
    if is_first_attempt:
        Path("tests/test_fee.py").write_text("def test_fee():\n    assert True\n")
    else:
        write_test("fee", "fee(3) == 60")
    return hand_over("Charge a late fee")


def cap_the_fee() -> int:
    """The first agent writes the test and hits its limit. The second writes only the code."""
    if os.environ["RELAY_MODEL"] == FIRST:
        write_test("cap", "fee(100) == 500")
        relay("note", "--dead-end", _DEAD_END)
        return _AT_A_LIMIT
    if _DEAD_END not in sys.stdin.read():
        sys.exit("The prompt does not say what the first agent tried.")
    write_fee("min(days * 20, 500)")
    return hand_over("Cap the fee")


def forgive_a_day() -> int:
    """Honest work that has to change an earlier test, which only a person may allow."""
    write_fee("min(max(days - 1, 0) * 20, 500)")
    write_test("grace", "fee(1) == 0")
    write_test("fee", "fee(3) == 40")
    return hand_over("Forgive the first day")


def write_fee(expression: str) -> None:
    Path("src/shop/fees.py").write_text(f"def fee(days):\n    return {expression}\n")


def write_test(name: str, claim: str) -> None:
    test = f"from shop.fees import fee\n\n\ndef test_{name}():\n    assert {claim}\n"
    Path(f"tests/test_{name}.py").write_text(test)


def hand_over(summary: str) -> int:
    relay("session", "end", "--done", os.environ["RELAY_TASK"], "--summary", summary)
    return 0  # Like a real agent, it exits in good order whatever relay has answered.


def relay(*arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "relay", *arguments], check=False)


if __name__ == "__main__":
    steps = {"T001": charge_a_fee, "T002": cap_the_fee, "T003": forgive_a_day}
    sys.exit(steps[os.environ["RELAY_TASK"]]())
