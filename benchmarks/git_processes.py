"""Count the git processes of one trivial, proved finish in a small pytest project.

python benchmarks/git_processes.py [--list]
"""

import argparse
import os
import shlex
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from finish_cost import add_a_function
from harness import relay

FINISHES = 2


def count_git(folder: Path) -> Path:
    """Put a `git` on PATH that notes each start, and return the file of those notes."""
    folder.mkdir()
    notes = folder / "starts"
    real = shlex.quote(shutil.which("git") or "git")
    script = f'#!/bin/sh\nprintf "%s\\0" "$*" >> {shlex.quote(str(notes))}\nexec {real} "$@"\n'
    (folder / "git").write_text(script)
    (folder / "git").chmod(0o755)
    os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"
    return notes


def finish(root: Path, notes: Path) -> list[str]:
    """Finish a task that adds a function and its test; return the git commands of `session end`."""
    task = add_a_function(root)
    notes.write_text("")
    ended = relay(root, "session", "end", "--done", task, "--summary", "Finish")
    assert ended["evidence"]["proof"] == "proved", ended
    return notes.read_text().split("\0")[:-1]


def subcommand(command: str) -> str:
    return next(word for word in command.split() if word[0] != "-" and "=" not in word)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--list", action="store_true", help="print every command")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        notes = count_git(Path(folder, "bin"))
        root = Path(folder, "shop")
        root.mkdir()
        assert relay(root, "init", "--preset", "python")["ok"]
        for number in range(1, FINISHES + 1):
            commands = finish(root, notes)
            counts = Counter(map(subcommand, commands)).most_common()
            print(f"Finish {number}: {len(commands)} git processes")
            print("  " + ", ".join(f"{count} {name}" for name, count in counts))
            if arguments.list:
                print(*commands, sep="\n")


if __name__ == "__main__":
    main()
