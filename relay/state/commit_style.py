"""Word relay's commits the way that the project wants its commits worded."""

from relay.documents.commit_message import CommitMessage
from relay.state.own_checks import uses_conventional_commits
from relay.state.project import Project
from relay.workspace import commit
from relay.workspace.git_hooks import objection_to

# The usual limit for a subject, and then the strictest that is common.
_WIDTH, _NARROW_WIDTH = 72, 50


def worded(project: Project, message: CommitMessage, *, is_chosen: bool = False) -> str:
    """The first wording that the commit-msg hook accepts; failing that, the likeliest.

    `is_chosen` says that the user set the form of the subject, so only the hook can overrule it.
    """
    wordings = [message.as_written(), message.conventional(_WIDTH)]
    if (message.has_type or not is_chosen) and _wants_conventional_commits(project):
        wordings.reverse()
    wordings.append(message.conventional(_NARROW_WIDTH))

    repo = project.require_repo()
    for wording in dict.fromkeys(wordings):
        if objection_to(repo, wording, commit.timeout()) is None:
            return wording
    return wordings[0]


def _wants_conventional_commits(project: Project) -> bool:
    # A project in a subfolder commits to a repository whose settings are at the top.
    top = project.require_repo().checkout.top
    if top != project.root and uses_conventional_commits(Project(top)):
        return True
    return uses_conventional_commits(project)
