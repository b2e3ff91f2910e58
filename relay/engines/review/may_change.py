"""`relay approve --may-change`: allow in advance that a task changes some inherited tests."""

from collections.abc import Callable, Sequence

from relay.documents.commit_message import CommitMessage
from relay.documents.globs import matcher
from relay.engines import arguments
from relay.engines.review.approve import Review
from relay.engines.session.handoff import Ended
from relay.errors import Refused, RelayError
from relay.state import history
from relay.state.caller import person
from relay.state.commit_style import wordings
from relay.state.edit import Edit, editing
from relay.state.held import read_held
from relay.state.project import Project, Root, open_project
from relay.state.run_records import Allowance
from relay.state.survey import project_files
from relay.wording import first_few
from relay.workspace.commit import Commit


def allow_changes(
    root: Root, task: str, globs: Sequence[str], *, confirm: Callable[[Review], bool]
) -> Ended:
    """The globs replace those that the task had."""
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
        line = {"May change": ", ".join(f"`{glob}`" for glob in globs)}
        edit.save(edit.tasks.put(edit.task(found.id).with_fields(line, edit.tasks.language)))
        edit.store(edit.run_state.allowance(found.id), Allowance(by=by, globs=globs))
        commit = edit.apply(_commit(edit, found.id, by))
    notices = [f"{found.id} may change {', '.join(globs)}. Failures there are listed, not held."]
    if held := read_held(project, found.id):
        notices.append(f"Its earlier handoff is still held; `{held.command}` completes that.")
    return Ended(task=found.id, outcome="approved", commit=commit, notices=tuple(notices))


def _commit(edit: Edit, task: str, by: str) -> Commit | None:
    """Other clones trust the line only if it did not arrive in an agent's handoff."""
    if edit.repo is None or not edit.manifest.auto_commit or not edit.written:
        return None
    trailers = {"Task": task, "Approved-By": by, "Gate": history.SKIPPED}
    words = f"Allow {task} to change some inherited tests"
    message, *rewordings = wordings(edit, CommitMessage(words=words, trailers=trailers))
    return Commit(repo=edit.repo, message=message, rewordings=rewordings, paths=tuple(edit.written))
