"""Write a planner's proposal into the project, and commit those lines alone."""

from collections.abc import Mapping
from dataclasses import replace

from relay.documents.added_lines import with_added_lines
from relay.documents.commit_message import CommitMessage
from relay.documents.tasks import Task
from relay.engines.own_lines import with_own_lines_only
from relay.engines.planner.proposal import Proposal
from relay.errors import CommitFailed, Refused
from relay.state import history, layout
from relay.state.commit_style import wordings
from relay.state.edit import Edit, editing
from relay.state.ids import allocate_ids
from relay.state.project import Project
from relay.workspace import files
from relay.workspace.commit import Commit

# What a planner may set. `May change` is for a person to grant.
_FIELDS = ("Acceptance", "Priority", "Proof", "Spec", "Owns", "Blocked", "Notes")


def keep(
    project: Project, proposal: Proposal, agent: str
) -> tuple[list[Task], str | None, list[str]]:
    """Write and commit a proposal. Return its tasks with their real ids, the commit and notices."""
    with editing(project) as edit:
        edit.keeps_apart = True
        new_ids = allocate_ids(edit, len(proposal.tasks), local=None)
        ids = {task.id: new_id for task, new_id in zip(proposal.tasks, new_ids, strict=True)}
        tasks = [_as_kept(edit, task, ids) for task in proposal.tasks]
        edit.save(edit.tasks.add(tasks))
        if proposal.added_to_spec:
            edit.write(layout.SPEC, _with_additions(edit.text(layout.SPEC) or "", proposal))
        if not edit.manifest.auto_commit:
            return tasks, None, ["Nothing was committed: autoCommit is off."]
        try:
            edit.require_repo().require_writable()
            return tasks, edit.apply(_commit(edit, proposal, tasks, agent)), []
        except (CommitFailed, Refused) as error:  # The plan has cost a session, so it is written.
            return tasks, None, [f"The plan is written, but not committed. {error.message}"]


def _as_kept(edit: Edit, task: Task, ids: Mapping[str, str]) -> Task:
    fields = {label: task.field(label.lower()) for label in _FIELDS}
    if task.may_change:
        need = f"It will have to change the tests in {', '.join(task.may_change)}."
        fields["Notes"] = f"{fields['Notes']}\n{need}".strip()
    earlier = [ids.get(one, one) for one in task.after if one in ids or edit.find_task(one)]
    fields["After"] = ", ".join(earlier)
    new = Task.new(ids[task.id], task.title).with_fields(fields, edit.tasks.language)
    return new.with_detail(task.detail)


def _with_additions(spec: str, proposal: Proposal) -> str:
    return with_added_lines(spec, proposal.spec, proposal.added_to_spec)


def _commit(edit: Edit, proposal: Proposal, tasks: list[Task], agent: str) -> Commit:
    repo = edit.require_repo()
    names = tasks[0].id if len(tasks) == 1 else f"{tasks[0].id} to {tasks[-1].id}"
    words = f"Plan {names}\n\n" + "\n".join(f"{task.id} {task.headline}" for task in tasks)
    trailers = {"Planned-By": agent, "Gate": history.SKIPPED}
    message, *rewordings = wordings(edit, CommitMessage(words=words, trailers=trailers))
    commit = Commit(repo, message, rewordings=rewordings, paths=tuple(dict.fromkeys(edit.written)))
    commit = with_own_lines_only(commit, edit)
    status = repo.status()
    if layout.SPEC not in commit.paths or layout.SPEC not in status.changed:
        return commit
    # What a person has typed there stays uncommitted.
    edit.destroyer().keep_staged(status, [layout.SPEC])
    committed = repo.show("HEAD", layout.SPEC)
    spec = _with_additions(files.decode(committed or b"", layout.SPEC), proposal)
    return replace(
        commit,
        paths=tuple(path for path in commit.paths if path != layout.SPEC),
        contents={**commit.contents, layout.SPEC: files.encode_like(spec, committed)},
    )
