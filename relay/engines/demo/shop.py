"""The project that the demo works on: a shop that lends books, with four tasks."""

from pathlib import Path

from relay.engines.setup.init import init
from relay.engines.tasks.edit import add_task
from relay.workspace.git import Git

# The user's own may lack a name, or ask for a signing key or hooks that the demo cannot satisfy.
_GIT_SETTINGS = {
    "user.name": "relay demo",
    "user.email": "demo@example.com",
    "commit.gpgSign": "false",
}


def make_shop(root: Path) -> None:
    root.mkdir(parents=True)
    git = Git(root)
    git.run("init", "--quiet", "--initial-branch=main")
    for key, value in {**_GIT_SETTINGS, "core.hooksPath": str(root / ".git/hooks")}.items():
        git.run("config", key, value)
    init(root)
    add_task(root, "Charge 20 cents for each day late", acceptance="test:tests/test_fee.py")
    add_task(root, "Cap the fee at 500 cents", acceptance="test:tests/test_cap.py", after=["T001"])
    add_task(root, "Forgive the first day", acceptance="test:tests/test_grace.py", after=["T002"])
    add_task(
        root, "Label a fee in euros, and say free for no fee", acceptance="test:tests/test_label.py"
    )
    git.run("commit", "--quiet", "--all", "--message", "Queue four tasks")
