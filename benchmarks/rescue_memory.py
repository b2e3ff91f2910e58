"""The peak memory and the time of `relay rescue` on a huge transcript of each format.

Each is a recorded transcript, repeated, with lines of 1 MB and of 60 MB among its records.
It exits with 1 if any takes 100 MB or more. Linux and macOS only.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import RELAY, new_project, relay

SAMPLES = Path(__file__).parent.parent / "tests/samples/clients"
RECORDINGS = {"claude": "killed", "codex": "killed", "gemini": "compacted"}
MEGABYTE = 1_000_000
MOST_MEGABYTES = 100


def place_for(tool: str, home: Path, project: Path) -> Path:
    if tool == "claude":
        return home / ".claude/projects" / re.sub(r"\W|_", "-", str(project)) / "big.jsonl"
    if tool == "codex":
        return home / ".codex/sessions/2026/12/25/rollout-big.jsonl"
    (home / ".gemini").mkdir(parents=True)
    (home / ".gemini/projects.json").write_text(json.dumps({"projects": {str(project): "big"}}))
    return home / ".gemini/tmp/big/chats/session-big.jsonl"


def write_transcript(tool: str, path: Path, project: Path, size: int) -> None:
    recording = (SAMPLES / f"{tool}-transcript-{RECORDINGS[tool]}.jsonl").read_bytes()
    recording = recording.replace(b"/home/user/project", bytes(project))
    long_request = recording.replace(b"Do task T001.", b"word " * 200_000)
    path.parent.mkdir(parents=True)
    with path.open("wb") as stream:
        stream.write(recording)
        # Written in pieces: a child's peak memory starts from that of this process.
        stream.write(b'{"image": "')
        for _ in range(60):
            stream.write(b"A" * MEGABYTE)
        stream.write(b'"}\n')
        # The shape that takes the most room once parsed.
        stream.write(b'{"nested": [' + b"[[[[]]]]," * 115_000 + b"[]]}\n")
        while stream.tell() < size:
            stream.write(long_request)
            for number in range(1000):
                stream.write(
                    re.sub(rb"(toolu_|exec-|write_file__)", rb"\g<1>%d" % number, recording)
                )


def measure(project: Path, home: Path, *arguments: str) -> tuple[str, float, float]:
    """What the command printed, its peak megabytes, and its seconds."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "RELAY_MODEL": "bench"}
    started = time.monotonic()
    command = [RELAY, *arguments]
    with subprocess.Popen(command, cwd=project, env=environment, stdout=subprocess.PIPE) as child:
        assert child.stdout
        printed = child.stdout.read().decode()
        _, _, usage = os.wait4(child.pid, 0)
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return printed, peak_bytes / MEGABYTE, time.monotonic() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=500)
    size = parser.parse_args().megabytes * MEGABYTE
    peaks = []
    for tool in RECORDINGS:
        with tempfile.TemporaryDirectory() as scratch:
            home = Path(scratch).resolve() / "home"
            project = new_project(home.with_name("project"))
            relay(project, "task", "add", "Add hello")
            relay(project, "claim", "T1")
            path = place_for(tool, home, project)
            write_transcript(tool, path, project, size)
            printed, peak, seconds = measure(project, home, "rescue", "T1")
            assert "Summary: claimed T001" in printed, printed
            os.utime(project / ".relay/claims/T001.lock", (1, 1))
            briefing, _, briefing_seconds = measure(project, home, "session", "start")
            assert "src/hello.py" in briefing, briefing
            print(
                f"{tool}: {path.stat().st_size / MEGABYTE:.0f} MB read in {seconds:.1f} s, with a "
                f"peak of {peak:.0f} MB; a briefing with it takes {briefing_seconds:.1f} s"
            )
            peaks.append(peak)
    sys.exit(max(peaks) >= MOST_MEGABYTES)


if __name__ == "__main__":
    main()
