"""Where the code that an inherited test names is now, and how a test has to spell that."""

from typing import NamedTuple

from relay.gate.baseline import Baseline
from relay.gate.modules import Modules, module_path, relative_import
from relay.gate.renames import Renames, is_product
from relay.syntax import references
from relay.syntax.mentions import mentions_in
from relay.syntax.names import offered_names
from relay.syntax.source import Source, parse, text
from relay.testing.file_kinds import Protection


class Target(NamedTuple):
    """A file, and one of its names if more than the file is meant."""

    path: str
    name: str = ""


class OwnTests:
    """What the work's versions of the changed test files show.

    They choose among what the product allows, and can add nothing to that.
    """

    def __init__(self, contents: dict[str, bytes], modules: Modules) -> None:
        self.leads = {one.lead for file in contents.items() for one in mentions_in(*file)}
        # The modules and the names that they import or mock, as they are written.
        self.spellings: set[str] = set()
        self.imported: set[str] = set()
        self.mocked: set[Target] = set()
        for source in filter(None, (parse(*file) for file in contents.items())):
            for imported in references.imported_names(source):
                self.spellings |= {imported.module, imported.as_a_module}
                self.imported.add(imported.name)
            for string in references.module_strings(source):
                found = named_by(source, text(string), modules)
                self.spellings.add(found[0] if found else text(string))
                if found and not references.is_an_import(string):
                    self.mocked.add(found[1])


class Whereabouts:
    """Follows the product's renames, and notes in `applied` those that a test needed."""

    def __init__(
        self, baseline: Baseline, protection: Protection, renames: Renames, own: dict[str, bytes]
    ) -> None:
        self._stage, self._protection = baseline.stage, protection
        self._entries = baseline.stage.entries_in(baseline.snapshot_tree)
        self._offered: dict[str, set[str]] = {}
        self._modules = Modules(self._entries)
        self.renames = renames
        self.old_modules = Modules(baseline.files)
        self.own_tests = OwnTests(own, self._modules)
        self.applied: dict[str, None] = {}

    def follow(self, old: Target) -> Target:
        """Return where a module or one of its names is now. The tests' own helpers stay put."""
        if not is_product(old.path, self._protection) or old.name in self.renames.copied:
            return old
        home = Target(self.renames.files.get(old.path, old.path), old.name)
        if self.exists(home) or not old.name:
            return home
        name = self.renames.names.get(old.name, old.name)
        places = [Target(path, name) for path in (home.path, *self.renames.heirs.get(old.path, ()))]
        return next(filter(self.exists, places), places[0])

    def follow_a_mock(self, old: Target) -> Target:
        """As `follow`, but a mock may have gone along with a function that uses what it fakes."""
        new = self.follow(old)
        heirs = [Target(path, new.name) for path in self.renames.heirs.get(old.path, ())]
        return next((one for one in (new, *heirs) if one in self.own_tests.mocked), new)

    def exists(self, target: Target) -> bool:
        """Whether the work has this file, and this name can be imported from it."""
        if target.path not in self._entries or not target.name:
            return target.path in self._entries
        if target.path not in self._offered:
            [content] = self._stage.blobs([self._entries[target.path].blob])
            self._offered[target.path] = offered_names(target.path, content)
        return target.name in self._offered[target.path]

    def new_name(self, name: str) -> str:
        """Return what a function, class, method or constant is called now."""
        if name not in self.renames.names or name in self.renames.copied:
            return name
        self.applied[f"`{name}` to `{self.renames.names[name]}`"] = None
        return self.renames.names[name]

    def spelling(self, source: Source, module: str, old: Target, new: Target) -> str:
        """Return what a file must import for `new`, where it imported `module` for `old`."""
        if old.name != new.name:
            self.new_name(old.name)
        if module_path(old.path) == module_path(new.path):
            return module
        is_whole = new.path == self.renames.files.get(old.path)
        # An alias may have moved along with the file, or the name was a library's all along.
        if is_whole and not module.startswith(".") and module in self.own_tests.spellings:
            return module
        moved = f"`{old.name}`" if old.name and not is_whole else old.path
        self.applied[f"{moved} to {new.path}"] = None
        if source.is_python:
            return self._modules.python_name(new.path, self.own_tests.spellings)
        return relative_import(source.path, new.path, like=module)


def named_by(source: Source, string: str, modules: Modules) -> tuple[str, Target, list[str]] | None:
    """Split a string into the module that it names, its target, and the attributes after that."""
    steps = string.split(".") if source.is_python else [string]
    for length in range(len(steps), 0, -1):
        module, (name, *rest) = ".".join(steps[:length]), steps[length:] or [""]
        if path := modules.find(source.path, module):
            return module, Target(path, name), rest
    return None
