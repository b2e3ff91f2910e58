"""What relay's own commands wrote to the settings files, which needs no person's approval."""

from collections.abc import Mapping

from relay.state.edit import Edit
from relay.state.project import Project
from relay.workspace import files


def remember_written(edit: Edit, contents: Mapping[str, bytes | None]) -> None:
    record = edit.run_state.written_by_relay
    digests = {name: _digest(content) for name, content in contents.items()}
    edit.store(record, {**(record.read() or {}), **digests})


def was_written_by_relay(project: Project, name: str, content: bytes | None) -> bool:
    digests = project.run_state.written_by_relay.read() or {}
    return digests.get(name) == _digest(content)


def _digest(content: bytes | None) -> str:
    # git may convert the line ends.
    return files.digest(content and content.replace(b"\r\n", b"\n"))
