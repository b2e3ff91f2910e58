"""An agent for `relay run` that passes its session on to a model which has only a shell.

    relay run --agent "model=python benchmarks/bridge.py agent SPOOL" ...

The model then works through three commands, and sees nothing of relay but its prompts:

    python benchmarks/bridge.py next SPOOL           wait for a session, and print its prompt
    python benchmarks/bridge.py do SPOOL 'COMMAND'   run a command in it; with none, read stdin
    python benchmarks/bridge.py end SPOOL 'WORDS'    end it, with these last words

The two sides share only the files in SPOOL, so the run may be in a network namespace of its own.
"""

import subprocess
import sys
import time
from pathlib import Path

SECONDS_TO_WAIT = 500


def put(path: Path, text: str) -> None:
    draft = path.with_suffix(".draft")
    draft.write_text(text)
    draft.replace(path)


def take(*paths: Path, seconds: float) -> tuple[Path, str] | None:
    """Wait for one of some files, and remove it. Return None if none comes in time."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        for path in filter(Path.exists, paths):
            text = path.read_text()
            path.unlink()
            return path, text
        time.sleep(0.05)
    return None


def agent(spool: Path) -> None:
    for name in ("command", "end"):  # relay may have stopped the session that these were for.
        (spool / name).unlink(missing_ok=True)
    put(spool / "prompt", sys.stdin.read())
    while taken := take(spool / "command", spool / "end", seconds=3600):
        path, text = taken
        if path.name == "end":
            print(text)
            return
        print(f"$ {text}", file=sys.stderr, flush=True)
        ran = subprocess.run(
            ["bash", "-c", text],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )
        put(spool / "output", f"{ran.stdout}[exit code {ran.returncode}]")


def main(action: str, folder: str, text: str = "") -> None:
    spool = Path(folder)
    spool.mkdir(parents=True, exist_ok=True)
    if action == "agent":
        agent(spool)
    elif action == "end":
        put(spool / "end", text)
    elif action == "do":
        put(spool / "command", text or sys.stdin.read())
        answer = take(spool / "output", seconds=SECONDS_TO_WAIT)
        print(answer[1] if answer else "The session gave no answer.")
    else:
        answer = take(spool / "prompt", seconds=SECONDS_TO_WAIT)
        print(answer[1] if answer else "No session has begun.")


if __name__ == "__main__":
    main(*sys.argv[1:])
