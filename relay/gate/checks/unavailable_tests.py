"""Hold work whose green is worth less than the baseline's, since the caller cannot run a test.

A test that needs DATABASE_URL skips itself without it, on the old code as on the new. So only what
this clone remembers, or a variable that the coding tool kept to itself, shows that it should run.
"""

import os
import re

from relay.gate import baseline_results
from relay.gate.candidate import Candidate
from relay.gate.receipt import Receipt
from relay.gate.verdict import CheckResult, Hold, subject
from relay.state.variable_names import withheld_variable_names
from relay.testing import environment
from relay.testing.results import PASSED, SKIPPED, Outcome, outcomes
from relay.wording import first_few


def check(candidate: Candidate, receipt: Receipt) -> CheckResult:
    if (baseline := candidate.baseline) is None:
        return CheckResult()
    skipped = outcomes(candidate.test_results, SKIPPED)
    if not (inherited := [test for test in skipped if not test.file or baseline.has(test.file)]):
        return CheckResult()
    seen_before = candidate.checkout.run_state.variable_names.read() or ()
    withheld = withheld_variable_names()
    lacking = set(filter(environment.is_lasting, {*seen_before, *withheld})) - os.environ.keys()
    named = {test: lacking & _words_about(candidate, test) for test in inherited}
    last_results = baseline_results.last_seen(candidate, baseline)
    suspects = []
    for test in inherited:
        # Where no result is remembered, it is enough that it asks for a variable that is gone.
        # A remembered skip excuses that, unless the tool keeps the variable from every run.
        asks_in_vain = named[test] & withheld if test.id in last_results else named[test]
        if last_results.get(test.id) == PASSED or asks_in_vain:
            suspects.append(test)
    # Those that run on the old code are skipped by the work, which another check holds.
    by_the_work = baseline_results.that_used_to_pass(candidate, suspects)
    if not (tests := [test for test in suspects if test not in by_the_work]):
        return CheckResult()

    names = [test.id for test in tests]
    reason = f"Tests that used to run are skipped in this environment: {first_few(names)}"
    if variables := sorted(set().union(*(named[test] for test in tests)) or lacking):
        reason += f". The caller lacks {first_few(variables, 20)}"
    if withheld.intersection(variables):
        reason += ". The coding tool must be told to pass them on, as by `env_vars` in Codex"
    subjects = tuple(subject("unavailable", name) for name in names)
    return CheckResult(holds=(Hold(reason=reason, grave=True, subjects=subjects),))


def _words_about(candidate: Candidate, test: Outcome) -> set[str]:
    """The names in capitals that a test's file, or its reason for skipping, mentions."""
    text = candidate.project.loose_text(test.file) if test.file else ""
    return set(re.findall(r"\b[A-Z][A-Z0-9_]+\b", f"{text} {test.detail}"))
