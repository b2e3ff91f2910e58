"""Keep agents away from git's stash, which every worktree shares with the user's checkout.

An agent's `git stash pop` takes whatever is on top: the user's idea, or another task's work.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from relay.state.project import Project
from relay.workspace import files
from relay.workspace.checkout import Checkout
from relay.workspace.repo import Repo

# git cannot switch one command off. But only `git stash` reads this setting, and it stops at a
# value that is no boolean, which it quotes.
_REFUSAL = (
    "[stash]\nshowStat = relay run does not allow git stash, which is shared with other checkouts. "
    "To see the old code, use git show HEAD:FILE. To commit, use relay session end\n"
)
_SETTINGS_VARIABLE = "GIT_CONFIG_PARAMETERS"


def refuse_git_stash(env: dict[str, str], worktree: Checkout) -> None:
    """Make `git stash` fail in one worktree, for the programs that are started with `env`.

    So does their `git commit` where a hook stashes, as lint-staged does. relay's own commits are
    made without `env`.
    """
    settings = worktree.git_dir / "relay-no-stash.config"
    files.replace(settings, _REFUSAL.encode())
    place = re.sub(r"[*?[\\]", r"\\\g<0>", worktree.git_dir.as_posix())
    include = f"{_quoted(f'includeIf.gitdir:{place}.path')}={_quoted(settings.as_posix())}"
    env[_SETTINGS_VARIABLE] = f"{env.get(_SETTINGS_VARIABLE, '')} {include}".strip()


@contextmanager
def keeping_stash_entries(project: Project, notify: Callable[[str], None]) -> Iterator[None]:
    """Put each entry that goes meanwhile into the trash, since a tool may get round the refusal."""
    repo = project.require_repo()
    before = _entries(repo)
    yield
    after = _entries(repo)
    for commit, message in before.items():
        if commit not in after and repo.resolve(commit):
            project.destroyer().trash.keep_commit(repo, commit)
            notify(
                f"A stash entry went during the run ({message}). If that was not your doing, "
                f"`git stash store {commit}` brings it back."
            )


def _entries(repo: Repo) -> dict[str, str]:
    """The message of each, by its commit."""
    rows = repo.fields("log", "-z", "-g", "--format=%H %gs", "--ignore-missing", "refs/stash", "--")
    return dict(row.partition(" ")[::2] for row in rows)


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"
