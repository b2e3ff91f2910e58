"""A task's newest log entry, which an agent in a worktree leaves on the branch relay/T003."""

from relay.caching import cached_property
from relay.documents.log import LogEntry
from relay.state import layout
from relay.state.project import Project


class TaskBranches:
    """Reads this branch's log and the list of branches once, however many tasks are asked for."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._newest: dict[str, tuple[LogEntry | None, str]] = {}

    @cached_property
    def tips(self) -> dict[str, str]:
        """The last commit of each task's branch, here or else as last fetched."""
        if (repo := self._project.repo) is None:
            return {}
        pattern = f"{layout.BRANCH}T*"
        tips: dict[str, str] = {}
        for ref, commit in repo.refs(f"refs/heads/{pattern}", f"refs/remotes/*/{pattern}").items():
            tips.setdefault(ref.rpartition("/")[2], commit)
        return tips

    @cached_property
    def newest_here(self) -> dict[str | None, LogEntry]:
        return {entry.task: entry for entry in reversed(self._project.entries)}

    def newest_entry(self, task: str) -> tuple[LogEntry | None, str]:
        """The entry, and the commit that leads to it."""
        if task not in self._newest:
            self._newest[task] = self._find_newest_entry(task)
        return self._newest[task]

    def _find_newest_entry(self, task: str) -> tuple[LogEntry | None, str]:
        here = self.newest_here.get(task)
        if (tip := self.tips.get(task)) is None:
            return here, "HEAD"
        there = next((one for one in self._project.at(tip).entries if one.task == task), None)
        if there is None:
            return here, "HEAD"
        if here is None:
            return there, tip
        is_merged = any(
            one.task == task and one.name == there.name for one in self._project.entries
        )
        if is_merged or here.when > there.when:
            return here, "HEAD"
        return there, tip
