"""The names of the files that relay keeps in a project."""

from pathlib import Path

from relay.documents import manifest

START, SPEC, DECISIONS, TASKS, LOG = "START.md", "SPEC.md", "DECISIONS.md", "TASKS.md", "LOG.md"
CORE_FILES = (START, SPEC, DECISIONS, TASKS, LOG)
LEDGER_FILES = (TASKS, LOG, DECISIONS)
MANIFEST = manifest.PATH
VERIFY = "verify"
WORKFLOW = ".github/workflows/relay.yml"
NIGHT_WORKFLOW = ".github/workflows/relay-night.yml"
TEMPLATES = ".relay/templates"
ARCHIVE = ".relay/archive"
ARCHIVED_TASKS = f"{ARCHIVE}/{TASKS}"
PENDING = ".relay/pending"
# The folders of .relay/ that belong to one clone, and are never committed.
LOCAL_FOLDERS = ("run", "claims", "trash")
# Where a suite is built that relay has detected. It ignores itself, and can be deleted at any time.
BUILD = ".relay/build"
# The file in which a reviewer answers, and the one in git's folder that marks its checkout.
REVIEW_ANSWER = "relay-review.json"
THROWAWAY_MARK = "relay-throwaway"
BACKUP_MARK = ".relay-bak-"
# Before a task's id, this names the branch of its worktree.
BRANCH = "relay/"
TASK_BRANCHES = f"refs/heads/{BRANCH}T*"


def task_of_branch(branch: str) -> str | None:
    """Return the task that relay made a branch for; None for any other branch."""
    return branch.removeprefix(BRANCH) if branch.startswith(f"{BRANCH}T") else None


def is_bookkeeping(path: str) -> bool:
    """Whether a handoff itself writes the file, so that no verdict can depend on it."""
    return path in (TASKS, LOG) or path.startswith(f"{PENDING}/")


def is_setting(path: str) -> bool:
    """Whether the file tells relay how to judge."""
    return path in (MANIFEST, VERIFY, WORKFLOW) or path.startswith(f"{TEMPLATES}/")


def worktrees_folder(main_top: Path) -> Path:
    """Return the folder that holds the tasks' worktrees.

    Beside the checkout: inside it, test runners and linters would find a second copy of all.
    """
    return main_top.with_name(f"{main_top.name}.worktrees")
