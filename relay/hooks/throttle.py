"""Keep a hook that fires too often from saving a snapshot each time."""

import os
import time

from relay.hooks.event import Event, state_folder

_SECONDS_BETWEEN_SNAPSHOTS = 300


def is_snapshot_due(event: Event) -> bool:
    """Whether it is time for another snapshot.

    Answering yes starts the next wait. Each conversation has its own.
    """
    if not event.sender().announces_compaction_always or event.data.get("trigger") != "auto":
        return True
    name = "snapshot-" + "".join(filter(str.isalnum, event.session))[:64]
    try:
        saved_at = os.stat(os.path.join(state_folder(event.root), "run", "logs", name)).st_mtime
    except OSError:
        saved_at = 0
    if abs(time.time() - saved_at) < _SECONDS_BETWEEN_SNAPSHOTS:
        return False

    from relay.state.project import open_project

    open_project(event.root).run_state.new_log(name).touch()
    return True
