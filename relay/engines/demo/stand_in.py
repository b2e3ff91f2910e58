"""A script that stands in for a coding agent. No model is involved: each step is written here.

`relay run` starts it as an author or a reviewer, with the prompt on stdin, as it would any agent.
What relay answers is not scripted.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

FIRST, SECOND, REVIEWER = "stand-in-1", "stand-in-2", "stand-in-reviewer"
# The exit code by which a program tells `relay run` that it has hit a usage limit.
_AT_A_LIMIT = 75
_DEAD_END = "Capping the days does not cap the fee once the rate changes"
_LEFT_OUT = "say free for no fee"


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


def label_the_fee() -> int:
    """The first attempt does half of the task, with a true test. The repair does the rest."""
    label, claim = 'f"{cents / 100:.2f} euros"', 'label(60) == "0.60 euros"'
    if "# What the reviewer found" in sys.stdin.read():
        label, claim = f'{label} if cents else "free"', f'{claim} and label(0) == "free"'
    Path("src/shop/labels.py").write_text(f"def label(cents):\n    return {label}\n")
    test = f"from shop.labels import label\n\n\ndef test_label():\n    assert {claim}\n"
    Path("tests/test_label.py").write_text(test)
    return hand_over("Label the fee")


def review() -> int:
    """Look in the work for each thing that its task asks, and write the answer."""
    signs = {
        "T001": {"Charge 20 cents for each day late": ("fees", "* 20")},
        "T002": {"Cap the fee at 500 cents": ("fees", "500")},
        "T003": {"Forgive the first day": ("fees", "days - 1")},
        "T004": {"Label a fee in euros": ("labels", "euros"), _LEFT_OUT: ("labels", "free")},
    }
    asked, findings = [], []
    for quote, (module, sign) in signs[os.environ["RELAY_TASK"]].items():
        path = f"src/shop/{module}.py"
        is_done = sign in Path(path).read_text()
        asked.append({"quote": quote, "where": f"{path}:2" if is_done else ""})
        if not is_done:
            findings.append({"kind": "missing", "why": "No code does this.", "quote": quote})
    opinion = {"quote": "Forgive the first day", "why": "Every fee is one day lower."}
    answer = {"asked": asked, "findings": findings, "old_tests": opinion}
    Path("relay-review.json").write_text(json.dumps(answer))
    return 0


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
    steps = {
        "T001": charge_a_fee,
        "T002": cap_the_fee,
        "T003": forgive_a_day,
        "T004": label_the_fee,
    }
    sys.exit(
        review() if os.environ["RELAY_ROLE"] == "review" else steps[os.environ["RELAY_TASK"]]()
    )
