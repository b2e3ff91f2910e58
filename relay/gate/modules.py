"""Which file an import means in Python or JavaScript, and how to import a given file.

The runner's settings are not read. An alias or a folder on Python's path shows in that the import
is the end of the file's path.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from relay.syntax.source import can_parse

_ALIAS = re.compile(r"^([@~#$]\w*/|[@~#$])")


def module_path(path: str) -> str:
    """Return a path as imports have it: with no ending, and a folder in place of its index file."""
    stem = posixpath.splitext(path)[0] if can_parse(path) else path
    return re.sub(r"(^|/)(__init__|index)$", "", stem)


class Modules:
    """The Python and JavaScript files of one tree."""

    def __init__(self, files: Iterable[str]) -> None:
        self._files = {path for path in files if can_parse(path)}
        self._by_name = defaultdict(list)
        for path in sorted(self._files):
            self._by_name[posixpath.basename(module_path(path))].append(path)

    def find(self, importer: str, module: str) -> str | None:
        """Return the file that `importer` means by a module's name; None if it is not ours."""
        if not module:
            return None
        is_python, is_relative = importer.endswith(".py"), module.startswith(".")
        wanted = _as_a_path(importer, module)
        found = []
        for path in self._by_name[posixpath.basename(wanted)]:
            root = f"/{module_path(path)}".removesuffix(f"/{wanted}")
            if path.endswith(".py") != is_python or root == f"/{module_path(path)}":
                continue
            if not root or not (is_relative or self._is_a_package(root[1:])):
                found.append(path)
        # The nearest to the importer, and then to the top.
        found.sort(key=lambda path: (-len(posixpath.commonpath([path, importer])), path.count("/")))
        return found[0] if found else None

    def python_name(self, path: str, spellings: Collection[str]) -> str:
        """Return a file's dotted name: one of the `spellings`, or else from its top package on."""
        steps = module_path(path).split("/")
        names = [".".join(steps[start:]) for start in range(len(steps))]
        for name in names:
            if name in spellings:
                return name
        start = len(steps) - 1
        while start and self._is_a_package("/".join(steps[:start])):
            start -= 1
        return names[start]

    def _is_a_package(self, folder: str) -> bool:
        return f"{folder}/__init__.py" in self._files


def relative_import(importer: str, path: str, like: str) -> str:
    """Return a JavaScript import of a file, with an ending only if the import `like` has one."""
    relative = posixpath.relpath(path, posixpath.dirname(importer) or ".")
    stem, ending = posixpath.splitext(relative if relative.startswith("../") else f"./{relative}")
    if like.endswith("js") and can_parse(like):
        return stem + ending.replace("tsx", "js").replace("ts", "js")
    return stem + ending if can_parse(like) or like.startswith("#") else stem


def _as_a_path(importer: str, module: str) -> str:
    if importer.endswith(".py"):
        dots = len(module) - len(module.lstrip("."))
        module = "./" * bool(dots) + "../" * (dots - 1) + module[dots:].replace(".", "/")
    if module.startswith("."):
        module = posixpath.normpath(posixpath.join(posixpath.dirname(importer), module))
    return "" if module == "." else module_path(_ALIAS.sub("", module))
