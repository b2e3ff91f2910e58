"""A hook that keeps an allowed command, such as a formatter, off the files outside its folder.

A coding tool's own rules match a command's words, and cannot tell where a path leads. The hook is
a process of its own. It reads the call on stdin, in the form in which Claude Code gives it.
"""

import json
import sys
from pathlib import Path

from relay.agents.launch import Launch
from relay.engines.run.permissions import Permissions
from relay.state import typed_json
from relay.workspace import process

# The exit code at which the tool refuses the call, and gives stderr to the model.
_REFUSED = 2


def command_guard(permissions: Permissions, folder: Path) -> Launch:
    """Return how to start the hook, whose settings are to lie in `folder`."""
    file = folder / "command-guard.json"
    command, cwd = process.own_module(__name__)
    text = json.dumps(typed_json.to_json(permissions), ensure_ascii=False)
    return Launch([*command, str(file)], files={file: text}, cwd=cwd)


def main() -> int:
    permissions = typed_json.from_json(Permissions, json.loads(Path(sys.argv[1]).read_bytes()))
    call = json.loads(sys.stdin.buffer.read())
    why = permissions.why_it_reaches_outside(call["tool_input"]["command"], call["cwd"])
    if why:
        print(why, file=sys.stderr)
    return _REFUSED if why else 0


if __name__ == "__main__":
    sys.exit(main())
