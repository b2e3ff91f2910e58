"""A task's log entries, with those that an agent left unmerged on the branch relay/T003."""

from relay.caching import cached_property
from relay.documents.log import LogEntry
from relay.state import layout
from relay.state.project import Project


class BranchLogs:
    """Reads this branch's log and the list of branches once, however many tasks are asked for."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._unmerged: dict[str, list[LogEntry]] = {}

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

    def only_on_its_branch(self, task: str) -> list[LogEntry]:
        """Return the task's entries that this branch's log lacks, newest first."""
        if task not in self._unmerged:
            there = self._project.at(self.tips[task]).entries if task in self.tips else []
            known = {one.name for one in self._project.entries if there and one.task == task}
            self._unmerged[task] = [
                one for one in there if one.task == task and one.name not in known
            ]
        return self._unmerged[task]

    def entries_about(self, task: str) -> list[LogEntry]:
        """Return all of the task's entries, newest first."""
        here = [entry for entry in self._project.entries if entry.task == task]
        if not (there := self.only_on_its_branch(task)):
            return here
        return sorted([*there, *here], key=lambda entry: entry.when, reverse=True)

    def tip_for(self, entry: LogEntry) -> str:
        """Return the commit that leads to an entry."""
        task = entry.task or ""
        return self.tips[task] if entry in self.only_on_its_branch(task) else "HEAD"

    def newest_entry(self, task: str) -> LogEntry | None:
        here, there = self.newest_here.get(task), self.only_on_its_branch(task)
        return there[0] if there and (here is None or here.when <= there[0].when) else here
