"""`relay approve --may-change`: allow in advance that a task changes some inherited tests."""

from collections.abc import Callable, Sequence

from relay.documents.commit_message import CommitMessage
from relay.documents.globs import matcher
from relay.engines import arguments
from relay.engines.own_lines import with_own_lines_only
from relay.engines.review.approve import Review
from relay.engines.session.handoff import Ended
from relay.errors import Refused, RelayError
from relay.lifecycle import actions, transitions
from relay.lifecycle.queue import Queue
from relay.state import history
from relay.state.caller import person
from relay.state.commit_style import wordings
from relay.state.edit import Edit, editing
from relay.state.project import Project, Root, open_project
from relay.state.run_records import Allowance
from relay.state.survey import project_files
from relay.wording import first_few
from relay.workspace.commit import Commit


def allow_changes(
    root: Root, task: str, globs: Sequence[str], *, confirm: Callable[[Review], bool]
) -> Ended:
    """Ask a person, and commit the task's `May change` line in place of any that it had."""
    project = Project(open_project(root).main_root)
    globs = arguments.texts("--may-change", ",".join(globs).replace("`", "").split(","))
    found = project.task(task)
    if found.finished:
        raise Refused(f"{found.id} is finished.", "Name a task that is still to be done.")
    matching = list(filter(matcher(globs), project_files(project)))
    if not matching:
        raise RelayError(
            f"No file matches {first_few(globs) or 'that'}.",
            "Name test files from the project's top, as in .gitignore: 'tests/test_fee*.py'.",
        )
    question = f"Let {found.id} change or remove the tests in these files, with no hold?"
    if not confirm(Review(question, reasons=tuple(matching))):
        raise Refused("Not approved; nothing has changed.", "Name fewer files, or none.")

    by = person(project)
    with editing(project) as edit:
        edit.keeps_apart = True
        line = {"May change": ", ".join(f"`{glob}`" for glob in globs)}
        edit.save(edit.tasks.put(edit.task(found.id).with_fields(line, edit.tasks.language)))
        transitions.allow_changes(edit, found.id, Allowance(by=by, globs=globs))
        commit = edit.apply(_commit(edit, found.id, by))
    notices = [f"{found.id} may change {', '.join(globs)}. Failures there are listed, not held."]
    if found.id in Queue(project).held:
        notices.append(f"Its earlier handoff is still held. {actions.approve(found.id).hint}")
    return Ended(task=found.id, outcome="approved", commit=commit, notices=tuple(notices))


def _commit(edit: Edit, task: str, by: str) -> Commit | None:
    """Return a commit of the line alone. Other clones would not trust it in a handoff's."""
    if edit.repo is None or not edit.manifest.auto_commit or not edit.written:
        return None
    trailers = {"Task": task, "Approved-By": by, "Gate": history.SKIPPED}
    words = f"Allow {task} to change some inherited tests"
    message, *rewordings = wordings(edit, CommitMessage(words=words, trailers=trailers))
    commit = Commit(edit.repo, message, rewordings=rewordings, paths=tuple(edit.written))
    return with_own_lines_only(commit, edit)
