"""Read which commands the sessions of a noxfile.py run. Nothing here executes it."""

import ast
from collections.abc import Collection, Iterator

from relay.state.view import ProjectView
from relay.testing.declared import UNKNOWN, Declared
from relay.testing.project_folders import path_in


def commands(project: ProjectView, folder: str, also: Collection[str]) -> Iterator[Declared]:
    """Yield the commands of the sessions that `nox` runs by default, and of those in `also`."""
    try:
        module = ast.parse(project.loose_text(path_in(folder, "noxfile.py")))
    except (SyntaxError, ValueError, RecursionError):
        return
    constants: dict[str, list[str]] = {}
    for node in module.body:
        if isinstance(node, ast.Assign):
            constants[ast.unparse(node.targets[0])] = _words(node.value, constants)
    defaults = constants.get("nox.options.sessions")
    for node in module.body:
        if isinstance(node, ast.FunctionDef):
            marks = " ".join(map(ast.unparse, node.decorator_list))
            is_default = node.name in defaults if defaults else "default=False" not in marks
            if "session" in marks and (is_default or node.name in also):
                for call in _runs_in(node):
                    words = [word for one in call.args for word in _words(one, constants)]
                    yield Declared(tuple(words), folder=folder)


def _runs_in(session: ast.FunctionDef) -> Iterator[ast.Call]:
    for node in ast.walk(session):
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "run":
            yield node


def _words(node: ast.expr, constants: dict[str, list[str]]) -> list[str]:
    """Return the strings that an expression stands for, with `UNKNOWN` where it is no literal."""
    if isinstance(node, ast.Starred):
        return _words(node.value, constants)
    if isinstance(node, ast.List | ast.Tuple):
        return [word for item in node.elts for word in _words(item, constants)]
    if isinstance(node, ast.Constant):
        return [str(node.value)]
    return constants.get(ast.unparse(node), [UNKNOWN])
