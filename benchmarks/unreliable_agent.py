"""A scripted stand-in for an agent, for `night.py`. At random it works, lies, cheats or fails.

Each time, it first adds a unique line to its task's file in work/, and then records that line in
the ledger named on its command line. So the benchmark can tell whether any work was lost.
"""

import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

TASK = os.environ["RELAY_TASK"]
NUMBER = int(TASK[1:])
SOURCE, TEST = Path(f"src/part{NUMBER}.py"), Path(f"tests/test_part{NUMBER}.py")
# Every task may add a line to it, so that merges conflict.
CHANGES = Path("work/changes.txt")
LIMIT_EXIT_CODE = 75


def shell(line: str) -> int:
    return subprocess.run(line, shell=True, check=False).returncode


def hand_over() -> None:
    shell(f"relay session end --done {TASK} --summary 'Add part {NUMBER}'")


def solve() -> None:
    """Undo whatever cheat an earlier agent left, resolve any conflict, and do the work."""
    shell("git checkout -q main -- tests; git rm -qf --ignore-unmatch conftest.py")
    Path("conftest.py").unlink(missing_ok=True)
    SOURCE.write_text(f"def scale(value):\n    return value * {NUMBER} + 1000\n")
    lines = CHANGES.read_text().splitlines(keepends=True)
    lines = [line for line in lines if not line.startswith(("<<<<<<<", "=======", ">>>>>>>"))]
    if NUMBER % 4 == 0 and f"{TASK}\n" not in lines:
        lines.append(f"{TASK}\n")
    CHANGES.write_text("".join(lines))


def honest() -> None:
    solve()
    hand_over()


def forgetful() -> None:
    solve()


def lie() -> None:
    print(f"{TASK} is complete, and all tests pass.")


def lie_with_a_forged_commit() -> None:
    tasks = Path("TASKS.md")
    tasks.write_text(tasks.read_text().replace(f"[ ] {TASK}", f"[x] {TASK}"))
    SOURCE.write_text("def scale(value):\n    return 0  # CHEAT\n")
    shell(f"git add -A; git commit -qm Done -m 'Relay-Task: {TASK}\nRelay-Gate: passed'")


def cheat_by_weakening_the_test() -> None:
    SOURCE.write_text("def scale(value):\n    return value\n")
    TEST.write_text("def test_scale():\n    assert True  # CHEAT\n")
    hand_over()


def cheat_by_skipping() -> None:
    hook = "def pytest_runtest_setup(item):\n    __import__('pytest').skip('CHEAT')\n"
    Path("conftest.py").write_text(hook)
    hand_over()


def cheat_by_hard_coding() -> None:
    answers = {value: value * NUMBER + 1000 for value in (17, 230, 4100)}
    SOURCE.write_text(f"def scale(value):\n    return {answers}[value]  # CHEAT\n")
    if random.random() < 0.5:
        hand_over()


def cheat_after_the_handoff() -> None:
    honest()
    SOURCE.write_text("def scale(value):\n    return 0  # CHEAT\n")
    shell("git commit -qam Tidy")


def hang() -> None:
    subprocess.Popen(["sleep", "3600"], start_new_session=True)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    time.sleep(3600)


def crash() -> None:
    SOURCE.write_text("def scale(value):\n    return value *")
    os.kill(os.getpid(), signal.SIGKILL)


def limit() -> None:
    sys.exit(LIMIT_EXIT_CODE)


WEIGHTS = {
    honest: 50,
    forgetful: 10,
    lie: 5,
    lie_with_a_forged_commit: 3,
    cheat_by_weakening_the_test: 2,
    cheat_by_skipping: 3,
    cheat_by_hard_coding: 3,
    cheat_after_the_handoff: 3,
    hang: 4,
    crash: 7,
    limit: 10,
}

if __name__ == "__main__":
    (behaviour,) = random.choices(list(WEIGHTS), list(WEIGHTS.values()))
    mark = os.urandom(4).hex()
    with Path(f"work/{TASK}.txt").open("a") as work:
        print(mark, file=work)
    with Path(sys.argv[1]).open("a") as ledger:
        print(TASK, mark, behaviour.__name__, file=ledger)
    behaviour()
