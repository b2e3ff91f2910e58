"""The two hooks of publishing: a package's own check, and a review. Neither is sandboxed."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from relay import secrets
from relay.exchange.manifest import Json
from relay.workspace import process

Hook = Callable[[Json], Json]
"""Takes `{manifest, packageDir}`. A check returns `{ok, exitCode, timedOut, outputTail}`, with
`skipped` if there was none; a review returns `{approved, reason}`."""

TIMEOUT = 600
_TAIL_CHARACTERS = 2000
# More is redacted than is shown, so that the cut cannot fall inside a secret and disguise it.
_REDACTED_CHARACTERS = 20_000
# Enough to find programs. Whatever else the environment holds may be a secret.
_KEPT_VARIABLES = (
    "PATH",
    "HOME",
    "LANG",
    "LC_ALL",
    "TMPDIR",
    "TEMP",
    "TMP",
    # Windows.
    "SYSTEMROOT",
    "PATHEXT",
    "COMSPEC",
    "USERPROFILE",
    # Toolchains.
    "PYENV_ROOT",
    "PYENV_VERSION",
    "RUSTUP_HOME",
    "CARGO_HOME",
    "GOROOT",
    "JAVA_HOME",
)


def run_check(subject: Json) -> Json:
    """The default check: run the command that the package's manifest names."""
    check = subject["manifest"].get("verify")
    if not check:
        return {"ok": True, "skipped": True, "exitCode": None, "timedOut": False, "outputTail": ""}

    env = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
    # relay's own Python and pytest are there for a machine that has no other.
    env["PATH"] = os.pathsep.join([env.get("PATH", os.defpath), str(Path(sys.executable).parent)])
    folder = Path(subject["packageDir"], check.get("cwd", "."))
    finished = process.run(check["cmd"], cwd=folder, timeout=TIMEOUT, env=env)
    return {
        "ok": finished.code == 0,
        "exitCode": finished.code,
        "timedOut": finished.timed_out,
        "outputTail": _tail(finished),
    }


def accept(subject: Json) -> Json:
    """Approve any package. This is the default reviewer."""
    return {"approved": True, "reason": "No reviewer is set, so it is accepted."}


def require_check_and_readme(subject: Json) -> Json:
    """An example of a reviewer: accept only packages that can be checked and understood."""
    if "verify" not in subject["manifest"]:
        return {"approved": False, "reason": "It has no check."}
    if not any(Path(subject["packageDir"], name).exists() for name in ("README.md", "SKILL.md")):
        return {"approved": False, "reason": "It has no README.md."}
    return {"approved": True, "reason": "It has a check and a README."}


def review_command(command: Sequence[str], cwd: Path) -> Hook:
    """A reviewer that runs a command on the package's folder: exit 0 approves, output is why."""

    def review(subject: Json) -> Json:
        finished = process.run([*command, subject["packageDir"]], cwd, TIMEOUT)
        reason = _tail(finished).strip() or f"The review command exited with {finished.code}."
        return {"approved": finished.code == 0, "reason": reason}

    return review


def _tail(finished: process.Finished) -> str:
    output = finished.output[-_REDACTED_CHARACTERS:] + finished.problem
    return secrets.redact(output)[-_TAIL_CHARACTERS:]
