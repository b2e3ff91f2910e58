"""What `relay demo` says before its run, and after it."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING

from relay.render.run import report
from relay.render.words import lines

if TYPE_CHECKING:
    from relay.engines.demo.demo import Demo

INTRODUCTION = """\
This is `relay run` in a scratch folder. Its agents are scripted stand-ins: no model is called.
- T001: stand-in-1 says "done" with a hollow test, `assert True`, and has to try again.
- T002: stand-in-1 hits a usage limit midway, and stand-in-2 carries on from its work.
- T003: stand-in-2 has to change an earlier test, which only you may allow.
- T004: stand-in-2 does half of the task. Its tests pass, but stand-in-reviewer sends it back.
"""


def demo(result: Demo) -> str:
    if result.run.stopped == "interrupted":
        return result.message
    if not result.ok:
        return lines(f"\n{report(result.run)}", f"\n{result.message}")
    return lines(
        f"\n{report(result.run)}",
        f"\nTo look around, or to approve T003: `cd {shlex.quote(result.root)}`",
    )
