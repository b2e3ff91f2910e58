"""package.json, through which every JavaScript framework is started and configured."""

import json
import re
from collections.abc import Iterable

from relay.state.view import ProjectView
from relay.testing.frameworks.base import copy_keys
from relay.testing.project_folders import path_in

NAME = "package.json"
SCRIPT_SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")


def package_script(project: ProjectView, folder: str) -> str:
    """The `test` script of the package in a folder, or nothing."""
    return script_in(project.raw(path_in(folder, NAME)) or b"")


def script_in(content: bytes) -> str:
    """The `test` script in the content of a package.json, or nothing."""
    try:
        return str(json.loads(content)["scripts"]["test"])
    except (ValueError, LookupError, TypeError):
        return ""


def command_behind(project: ProjectView, command_line: str, folder: str) -> str:
    """What `npm test` and its like really run. Any other command line is returned as it is."""
    if not re.fullmatch(r"(npm|pnpm|yarn) (run )?test", command_line):
        return command_line
    # Arguments reach only the last command of a script.
    return re.split(r"&&|;", package_script(project, folder))[-1].strip()


def restore_keys(old: str, new: str, keys: Iterable[str]) -> str:
    """The new package.json with the old one's values for some keys."""
    old_package, new_package = json.loads(old or "{}"), json.loads(new)
    if "scripts" in new_package and not old:
        # A new package has no scripts to inherit.
        old_package["scripts"] = new_package["scripts"]
    if copy_keys(old_package, new_package, keys):
        return json.dumps(new_package)
    return new
