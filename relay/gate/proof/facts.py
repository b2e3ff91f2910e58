"""Plain facts about the new code, which go into the receipt and stop nothing."""

import re
from collections import Counter
from contextlib import suppress

from relay.gate import importers
from relay.gate.proof.experiments import Experiments, OutOfTime
from relay.gate.proof.file_roles import changes_code, is_tooling
from relay.gate.proof.work import WorkParts
from relay.syntax.definitions import Definition, is_called_by_a_framework
from relay.syntax.imports import uses_of
from relay.syntax.source import line_of

_UNWRITTEN = re.compile(
    r"(?:#|//|\*|--)\s*@?(?P<comment>(?:TODO|FIXME|(?i:todo|fixme)(?=[:(]))\b.*)"
    r"|(?P<code>\b(?:raise|throw|panic|return|abort)\b"
    r""".*(?:(?i:not[ _]?(?:yet )?implemented)|["'`]TODO\b).*|\b(?:todo|unimplemented)!\(.*)"""
)
_LONGEST_QUOTE = 60


def never_run(work: WorkParts, experiments: Experiments) -> tuple[str, ...]:
    """Return the new functions that no test ran. Where that is not certain, return none."""
    functions = _new_functions(work)
    with suppress(OutOfTime):
        for tests in (work.own_tests, work.all_tests):
            functions = [one for one in functions if one not in experiments.functions_run]
            is_last = len(tests) == len(work.all_tests)
            if not functions or experiments.probes_miss_some:
                break
            if not tests or (is_last and not experiments.has_time_for_every_test):
                continue
            observed = experiments.probed(functions, tests)
            if is_last and observed.trace.was_heard and observed.passed == tests:
                return _names([one for one in functions if one not in experiments.functions_run])
    return ()


def only_tests_use(work: WorkParts) -> tuple[str, ...]:
    """Return the new functions that no product code mentions, and no framework calls."""
    sources, unused = work.product.new_sources, []
    for function in _new_functions(work):
        uses = [use for source in sources for use in uses_of(function.short_name, source)]
        outside = [use for use in uses if not function.contains(use)]
        if not outside and not is_called_by_a_framework(function):
            unused.append(function)
    # A template, a setting or a file that did not change may name one too.
    parsed = {source.path for source in sources}
    stage, tree = work.start.stage, work.start.snapshot_tree
    words = {function.short_name for function in unused}
    mentioned = set()
    for path, word in importers.files_with_words(stage, tree, words):
        is_elsewhere = path not in parsed and not work.candidate.project.is_document(path)
        if is_elsewhere and work.is_product_file(path):
            mentioned.add(word)
    return _names([function for function in unused if function.short_name not in mentioned])


def unwritten(work: WorkParts) -> tuple[str, ...]:
    """Return the TODO comments and the "not implemented" branches that the work added."""
    old_lines: Counter[str] = Counter()
    new_lines = []
    for change in work.product.changes:
        if changes_code(change):
            versions = work.start.stage.versions(change)
            old, new = (version.decode(errors="replace").split("\n") for version in versions)
            old_lines.update(line.strip() for line in old)
            new_lines += [(change.path, number, line.strip()) for number, line in enumerate(new, 1)]
    found = []
    for path, number, line in new_lines:
        old_lines[line] -= 1
        if old_lines[line] < 0 and (match := _UNWRITTEN.search(line)):
            # The receipt parts names by commas.
            quote = (match["comment"] or match["code"])[:_LONGEST_QUOTE].replace(", ", " ")
            found.append(f"{path}:{number} {quote.strip()}")
    return tuple(found)


def _new_functions(work: WorkParts) -> list[Definition]:
    return [one for one in work.product.added_functions if not is_tooling(one.source.path)]


def _names(functions: list[Definition]) -> tuple[str, ...]:
    names = []
    for function in functions:
        place = f"{function.source.path}:{line_of(function.node)}"
        names.append(place if function.is_anonymous else function.name)
    return tuple(dict.fromkeys(names))
