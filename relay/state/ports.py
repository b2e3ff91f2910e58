"""Give each checkout ten ports of its own, so that suites side by side need not share one."""

from itertools import chain
from pathlib import Path

from relay.errors import MachineFault
from relay.state.project import Project
from relay.workspace import files

PORT_VARIABLE = "RELAY_PORT"
_PORTS_EACH = 10
# Below the ports that Linux, macOS and Windows give to outgoing connections.
_FIRST_PORTS = range(20_000, 32_000, _PORTS_EACH)


def port_of(project: Project, folder: Path) -> int:
    """The first of a checkout's ports. It keeps them for as long as its folder exists."""
    from filelock import FileLock

    record = project.run_state.ports
    if port := (record.read() or {}).get(str(folder)):
        return port
    project.run_state.create()
    with FileLock(project.run_state.ports_lock):
        ports = {
            place: port for place, port in (record.read() or {}).items() if Path(place).exists()
        }
        ports.setdefault(str(folder), free_port(folder, taken=set(ports.values())))
        record.write(ports)
    return ports[str(folder)]


def free_port(folder: Path, taken: set[int]) -> int:
    """The first of ten ports on which nothing listens."""
    # Other clones keep records of their own, so each folder begins its search somewhere else.
    start = int(files.digest(str(folder)), 16) % len(_FIRST_PORTS)
    for first in chain(_FIRST_PORTS[start:], _FIRST_PORTS[:start]):
        if first not in taken and not any(map(_is_in_use, range(first, first + _PORTS_EACH))):
            return first
    raise MachineFault("No ten ports in a row are free.", "Run `relay clean --confirm`.")


def _is_in_use(port: int) -> bool:
    import errno
    import socket

    try:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
    except OSError as error:  # A sandbox may refuse every socket.
        return error.errno == errno.EADDRINUSE
    return False
