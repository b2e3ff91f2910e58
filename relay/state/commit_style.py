"""Word relay's commits the way that the project wants its commits worded."""

from relay.documents.commit_message import CommitMessage
from relay.state.own_checks import uses_conventional_commits
from relay.state.project import Project
from relay.workspace import commit
from relay.workspace.git_hooks import first_accepted

# The usual limit for a subject, and then the strictest that is common.
_WIDTH, _NARROW_WIDTH = 72, 50


def wordings(project: Project, message: CommitMessage, *, is_chosen: bool = False) -> list[str]:
    """The ways to word a message, with the one first that the project most likely wants.

    `is_chosen` says that the user set the form of the subject, so only the hook can overrule it.
    """
    texts = [message.as_written(), message.conventional(_WIDTH)]
    if (message.has_type or not is_chosen) and _wants_conventional_commits(project):
        texts.reverse()
    texts.append(message.conventional(_NARROW_WIDTH))
    return list(dict.fromkeys(texts))


def best_wording(project: Project, texts: list[str]) -> str:
    """Return the wording that the commit-msg hook accepts, for a commit made without hooks."""
    return first_accepted(project.require_repo(), texts, commit.timeout()) or texts[0]


def _wants_conventional_commits(project: Project) -> bool:
    # A project in a subfolder commits to a repository whose settings are at the top.
    top = project.require_repo().checkout.top
    if top != project.root and uses_conventional_commits(Project(top)):
        return True
    return uses_conventional_commits(project)
