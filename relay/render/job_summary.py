"""`verify`'s result as the summary of a CI job, for a maintainer who may not know relay."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from relay.documents import inert
from relay.render.words import bullets, clip, counted, lines
from relay.wording import grade_in_words

if TYPE_CHECKING:
    from relay.engines.reports.branch_facts import BranchFacts, SuiteRun
    from relay.engines.reports.gate_report import Trial
    from relay.engines.reports.verify import Verification
    from relay.errors import RelayError
    from relay.gate.receipt import Evidence
    from relay.gate.verdict import Failure

_LONGEST_SENTENCE = 1000
_LONGEST_NAME = 300
_OUTPUT_SHOWN = 2500


@dataclass(frozen=True)
class JobSummary:
    """Writes Markdown in which others' words stay text. `hide` takes the secrets out of them."""

    hide: Callable[[str], str]

    def of_result(self, result: Verification) -> str:
        gate = result.gate
        parts = [f"## relay verify: {_verdict(result)}"]
        if gate is None:
            parts.append("Only the project's rules were checked. `--gate` also runs the tests.")
        else:
            parts += self._gate(gate)
        return _paragraphs(*parts, self._rules(result))

    def of_error(self, error: RelayError) -> str:
        heading = "## relay verify: nothing was checked"
        return _paragraphs(heading, self._prose(error.message), self._prose(error.fix))

    def _gate(self, gate: Trial) -> list[str]:
        facts = gate.branch
        waiting = facts.for_a_person if facts else [hold.reason for hold in gate.holds]
        findings = [
            self._failure(gate.failure) if gate.failure else "",
            _section("What needs a person", self._list(waiting)),
        ]
        if facts is None:
            return [self._prose(gate.receipt), *findings, self._proof(gate.evidence)]
        return [
            self._scope(facts, gate.tasks),
            *findings,
            _section("Already approved", self._list(facts.approved)),
            _section("What ran", self._what_ran(facts) or "No tests ran."),
            _section("Changes to tests", self._test_changes(facts) or "None."),
            self._proof(gate.evidence),
            _section("New dependencies", self._names(facts.new_dependencies) or "None found."),
        ]

    def _scope(self, facts: BranchFacts, tasks: tuple[str, ...]) -> str:
        since = f"since `{facts.base[:7]}`" if facts.base else "in the first commit"
        finished = f" It finishes {self._names(tasks)}." if tasks else ""
        return f"This covers {counted(facts.files_changed, 'changed file')} {since}.{finished}"

    def _failure(self, failure: Failure) -> str:
        return _section(
            "Why it fails",
            self._list(failure.reasons),
            self._labelled("Failing tests", failure.tests),
            failure.excerpt and inert.block(self.hide(failure.excerpt)[-_OUTPUT_SHOWN:]),
            f"To mend it: {self._prose(failure.fix)}",
        )

    def _what_ran(self, facts: BranchFacts) -> str:
        rows = [f"{self._code(run.command)}: {self._outcome(run)}" for run in facts.ran]
        rows += [
            self._labelled("Checks that passed", facts.checks_passed),
            self._labelled("Failing, as expected", facts.tolerated),
            self._labelled("Flaky", facts.flaky),
        ]
        return lines(*bullets(filter(None, rows)))

    def _outcome(self, run: SuiteRun) -> str:
        counts = ""
        if run.passed or run.failed or run.skipped:
            counts = f"{run.passed:,} passed, {run.failed:,} failed, {run.skipped:,} skipped"
        problem = self._prose(run.problem)
        return "; ".join(filter(None, (counts, problem))) or "passed, and named no single tests"

    def _test_changes(self, facts: BranchFacts) -> str:
        rows = (
            self._labelled("Deleted", facts.tests_deleted),
            self._labelled("Edited", facts.tests_edited),
            self._labelled("Added", facts.tests_added),
        )
        return lines(*bullets(filter(None, rows)))

    def _proof(self, evidence: Evidence | None) -> str:
        title = "Proof: do the tests show the change?"
        if evidence is None or evidence.proof is None:
            return _section(title, "This was not graded.")
        grade = grade_in_words(evidence.proof).capitalize()
        rows = (
            f"{grade}: {self._prose(evidence.reason)}." if evidence.reason else f"{grade}.",
            self._labelled("New code that no test ran", evidence.never_run),
            self._labelled("New code that only tests use", evidence.only_tests_use),
            self._labelled("Left unwritten", evidence.unwritten),
        )
        return _section(title, lines(*bullets(filter(None, rows))))

    def _rules(self, result: Verification) -> str:
        findings = [
            f"{check.id} {finding.level}: {finding}. {finding.fix}"
            for check in result.checks
            for finding in check.findings
        ]
        passed = sum(check.result == "pass" for check in result.checks)
        return _section(
            "The project's rules", f"{counted(passed, 'rule')} passed.", self._list(findings)
        )

    def _list(self, sentences: Iterable[str]) -> str:
        return lines(*bullets(map(self._prose, sentences)))

    def _labelled(self, label: str, names: tuple[str, ...]) -> str:
        return f"{label}: {self._names(names)}" if names else ""

    def _names(self, names: tuple[str, ...], most: int = 20) -> str:
        shown = ", ".join(map(self._code, names[:most]))
        return f"{shown} and {len(names) - most} more" if len(names) > most else shown

    # Secrets are hidden first, since one that is cut or escaped would no longer be recognised.
    def _prose(self, text: str) -> str:
        return inert.inline(clip(self.hide(text), _LONGEST_SENTENCE))

    def _code(self, text: str) -> str:
        return inert.code(clip(self.hide(text), _LONGEST_NAME))


def _verdict(result: Verification) -> str:
    gate = result.gate
    if result.status == "red":
        return "failed"
    if result.status == "held":
        return "held for a person"
    if gate and (gate.branch.for_a_person if gate.branch else gate.holds):
        return "passed, but needs a person's review"
    return "passed"


def _section(title: str, *parts: str) -> str:
    return "\n\n".join(filter(None, (f"### {title}", *parts))) if any(parts) else ""


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts)) + "\n\n"
