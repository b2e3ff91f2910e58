"""What a piece of work renamed or moved in the product.

A rename is a fact about the product: a name or a file is gone from it, and another has come. The
tests only help to tell which stands for which, so no edit of theirs can make one up.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import product

from relay.caching import cached_property
from relay.gate.baseline import Baseline
from relay.gate.modules import module_path
from relay.state.survey import is_source
from relay.syntax.names import Defined, defined_names, words_in
from relay.testing.file_kinds import MIXED, Protection

# Two names are compared by this many words before them, and after them.
_SPANS = (1, 2, 4, 8, 16)
# So few need agree if the tests had the old name and have the new one. Or else all of them must.
_LEAST_SPAN_IF_TESTED = 4
# The share of its words that a moved file keeps.
_LEAST_LIKENESS = 0.5
_IMPORT_LINE = re.compile(rb"(?m)^[ \t]*(import|from) .*")
_DECLARES = ("def", "function", "func", "fn", "class")


@dataclass(frozen=True)
class Renames:
    """The product's moved files and renamed definitions, each from old to new."""

    files: Mapping[str, str] = field(default_factory=dict)
    # Functions, classes, methods and constants, by their own name: `total`, not `Cart.total`.
    names: Mapping[str, str] = field(default_factory=dict)
    # Those of the old names that belonged to a class or an object.
    members: frozenset[str] = frozenset()
    # For an old file, the other files that took over some of its definitions.
    heirs: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # The old names that more files define than before. A test must not be led to a mere copy.
    copied: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.files or self.names or self.heirs)


@dataclass(frozen=True)
class _Files:
    """Some source files as they were, or as they are."""

    contents: dict[str, bytes]

    @cached_property
    def definitions(self) -> dict[str, set[Defined]]:
        return {path: defined_names(path, content) for path, content in self.contents.items()}

    @cached_property
    def times_defined(self) -> Counter[str]:
        return Counter(one.name for defined in self.definitions.values() for one in defined)

    @cached_property
    def words(self) -> dict[str, list[str]]:
        """Each file's code, less the imports, in which any name looks like any other."""
        return {
            path: [word.text for word in words_in(path, _IMPORT_LINE.sub(b"", content))]
            for path, content in self.contents.items()
        }

    @cached_property
    def vocabulary(self) -> set[str]:
        """Every word, those in imports and strings too."""
        return set(re.findall(r"\w+", b" ".join(self.contents.values()).decode(errors="replace")))

    @cached_property
    def members(self) -> set[str]:
        return {one.name for defined in self.definitions.values() for one in defined if one.owner}

    def top_level(self, path: str) -> set[str]:
        return {one.name for one in self.definitions.get(path, ()) if not one.owner}

    def calls(self, name: str) -> int:
        """Count the places that call a name."""
        return sum(
            word == name and after == "(" and before not in _DECLARES
            for words in self.words.values()
            for before, word, after in zip(words, words[1:], words[2:], strict=False)
        )


def is_product(path: str, protection: Protection) -> bool:
    """Whether a source file is code under test, even if it has tests inside."""
    return protection.kind(path) in (None, MIXED)


def renames_in(baseline: Baseline, protection: Protection) -> Renames:
    """Return what the work renamed or moved in the product. This starts no test and no git."""
    old, new = _versions(baseline, protection, of_the_product=True)
    names = _renamed_definitions(old, new, *_versions(baseline, protection, of_the_product=False))
    copied = _copied(old, new, names)
    files = {}
    for path, new_path in _moved_files(old, new, names).items():
        # Of two files with all that it defined, neither is known to be the one in use.
        if not old.top_level(path) or old.top_level(path) - copied:
            files[path] = new_path
    return Renames(
        files=files,
        names=names,
        members=frozenset(names.keys() & old.members),
        heirs=_heirs(old, new, names, files),
        copied=frozenset(copied),
    )


def moved_test_files(baseline: Baseline, protection: Protection) -> dict[str, str]:
    """Return the test files that the work moved, each with its new path."""
    return _moved_files(*_versions(baseline, protection, of_the_product=False), names={})


def _versions(
    baseline: Baseline, protection: Protection, *, of_the_product: bool
) -> tuple[_Files, _Files]:
    """Return the product's changed files, or else the tests', before the work and after it."""
    old, new = {}, {}
    for change in baseline.changes:
        if is_source(change.path) and is_product(change.path, protection) == of_the_product:
            before, after = baseline.stage.versions(change)
            if not change.added:
                old[change.path] = before
            if not change.deleted:
                new[change.path] = after
    return _Files(old), _Files(new)


def _renamed_definitions(
    old: _Files, new: _Files, old_tests: _Files, new_tests: _Files
) -> dict[str, str]:
    """Pair the names that went with those that came, by the code in which each stands."""
    gone = set(old.times_defined - new.times_defined)
    come = set(new.times_defined - old.times_defined)
    if not gone or not come:
        return {}
    scores: Counter[tuple[str, str]] = Counter()
    likely = set()
    for before, after in ((old_tests, new_tests), (old, new)):
        places_now = _surroundings(after, come, gone | come)
        for place, old_names in _surroundings(before, gone, gone | come).items():
            for name, new_name in product(old_names, places_now.get(place, ())):
                scores[name, new_name] += 1
                is_tested = name in old_tests.vocabulary and new_name in new_tests.vocabulary
                if abs(place[0]) >= (_LEAST_SPAN_IF_TESTED if is_tested else _SPANS[-1]):
                    likely.add((name, new_name))
    ranked = sorted(likely, key=lambda pair: (-scores[pair], pair))
    return _one_to_one(pair for pair in ranked if _takes_its_place(*pair, old, new))


def _surroundings(
    files: _Files, names: set[str], masked: set[str]
) -> dict[tuple[int, str], set[str]]:
    """Map each run of words that follows one of the names, or leads up to it, to those names."""
    found = defaultdict(set)
    for words in files.words.values():
        plain = ["?" if word in masked else word.replace("'", '"') for word in words]
        for index, word in enumerate(words):
            for span in _SPANS if word in names else ():
                found[span, " ".join(plain[index + 1 : index + 1 + span])].add(word)
                if index >= span:
                    found[-span, " ".join(plain[index - span : index])].add(word)
    return found


def _takes_its_place(name: str, new_name: str, old: _Files, new: _Files) -> bool:
    """Whether the new name is no mere copy: none stands beside it, and the old callers call it."""
    for defined in new.definitions.values():
        if any(Defined(one.owner, name) in defined for one in defined if one.name == new_name):
            return False
    lost_calls = old.calls(name) - new.calls(name)
    return lost_calls <= 0 or new.calls(new_name) > old.calls(new_name)


def _copied(old: _Files, new: _Files, names: dict[str, str]) -> set[str]:
    before, after = (
        Counter(name for path in files.contents for name in files.top_level(path))
        for files in (old, new)
    )
    growth = {name: after[name] - before[name] for name in {*before, *names.values()}}
    return {name for name in before if growth[name] + growth.get(names.get(name, ""), 0) > 0}


def _moved_files(old: _Files, new: _Files, names: dict[str, str]) -> dict[str, str]:
    """Pair deleted files with added ones, by their words and then by where their folder went."""
    deleted = sorted(old.contents.keys() - new.contents.keys())
    added = sorted(new.contents.keys() - old.contents.keys())
    if not deleted or not added:
        return {}
    by_module = {module_path(path): path for path in added}
    # Imports reach fee/__init__.py as they reached fee.py, whatever it holds.
    pairs = [(path, by_module[key]) for path in deleted if (key := module_path(path)) in by_module]
    words_now = {path: set(new.words[path]) for path in added}
    alike = []
    for path in deleted:
        words = {names.get(word, word) for word in old.words[path]}
        for other, other_words in words_now.items():
            likeness = len(words & other_words) / (len(words | other_words) or 1)
            if likeness >= _LEAST_LIKENESS:
                shared_steps = len(set(path.split("/")) & set(other.split("/")))
                alike.append((-likeness - shared_steps, path, other))
    pairs += [(path, other) for _, path, other in sorted(alike)]
    for folder, new_folder in moved_folders(_one_to_one(pairs)).items():
        for path in deleted:
            if (other := new_folder + path.removeprefix(folder)) in words_now:
                pairs.append((path, other))
    return _one_to_one(pairs)


def moved_folders(files: Mapping[str, str]) -> dict[str, str]:
    """Return the folders that some moved files left, each with the one that they went to."""
    folders = {}
    for path, new_path in files.items():
        while (path := posixpath.dirname(path)) and (new_path := posixpath.dirname(new_path)):
            if path != new_path:
                folders[path] = new_path
            if posixpath.basename(path) != posixpath.basename(new_path):
                break
    return folders


def _heirs(
    old: _Files, new: _Files, names: dict[str, str], files: dict[str, str]
) -> dict[str, tuple[str, ...]]:
    origins = {new_path: path for path, new_path in files.items()}
    gained = {
        path: new.top_level(path) - old.top_level(origins.get(path, path)) for path in new.contents
    }
    heirs = {}
    for path in old.contents:
        kept = new.top_level(files.get(path, path))
        lost = {names.get(name, name) for name in old.top_level(path) - kept} - kept
        if takers := tuple(other for other, defined in gained.items() if defined & lost):
            heirs[path] = takers
    return heirs


def _one_to_one(ranked: Iterable[tuple[str, str]]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for old, new in ranked:
        if old not in pairs and new not in pairs.values():
            pairs[old] = new
    return pairs
