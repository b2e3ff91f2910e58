"""Make the demo's project, and work its queue as `relay run` does."""

import shlex
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from relay.engines.demo import stand_in
from relay.engines.demo.shop import make_shop
from relay.engines.result import Result
from relay.engines.run.context import FrontEnd
from relay.engines.run.loop import run_queue
from relay.engines.run.options import Options
from relay.engines.run.report import RunReport
from relay.errors import Refused, RelayError
from relay.state.project import Project
from relay.workspace.clutter import without_clutter
from relay.workspace.git import git_is_installed

# Each task's outcome, with the agent that worked on it last and the reviewer's verdict.
_EXPECTED = {
    "T001": ("landed", stand_in.FIRST, "accepted"),
    "T002": ("landed", stand_in.SECOND, "accepted"),
    "T003": ("held", stand_in.SECOND, "accepted"),
    "T004": ("landed", stand_in.SECOND, "repaired"),
}


@dataclass(frozen=True)
class Demo(Result):
    """Where the project and its board lie, and how the run went."""

    root: str
    board: str
    run: RunReport


def demo(folder: Path, front_end: FrontEnd) -> Demo:
    """Make the demo's project in `folder`, and work its queue."""
    root = folder / "shop"
    make_shop(root)
    project = Project(root)
    script = shlex.join([sys.executable, "-m", stand_in.__name__])
    agents = [f"{name}={script}" for name in (stand_in.FIRST, stand_in.SECOND)]
    reviewers = [f"{stand_in.REVIEWER}={script}"]
    options = Options.of(project, agents=agents, reviewers=reviewers, no_wait=True)
    run = run_queue(project, options, front_end)

    result = Demo(root=str(root), board=run.board, run=run)
    if run.stopped == "interrupted":
        fix = "Run `relay demo` to start afresh."
        return replace(result, status="error", message="The demo was interrupted.", fix=fix)
    seen = {task.id: (task.outcome, task.agent, task.reviewer.verdict) for task in run.tasks}
    if seen == _EXPECTED:
        return result
    return replace(
        result,
        status="error",
        message="The demo did not run to its usual end.",
        fix=f"See the reasons above, or run `relay doctor --list-tests` in {root}.",
    )


def empty_folder(name: str | None) -> Path:
    """Return the folder that is named, if it is empty, or else a new temporary one."""
    if not git_is_installed():
        raise RelayError("git is not installed.", "Install git 2.34 or later, and put it on PATH.")
    folder = Path(name or tempfile.mkdtemp(prefix="relay-demo-")).expanduser().resolve()
    if folder.is_file() or without_clutter(folder.glob("*")):
        raise Refused(f"{folder} is not an empty folder.", "Name a new folder, or none.")
    return folder
