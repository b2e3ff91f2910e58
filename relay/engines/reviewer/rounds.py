"""Reach a verdict on a task's work, in two sessions at most: one on the work, one on its repair."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from relay.documents.review_report import Asked, Finding, ReviewReport, Verdict
from relay.engines.reviewer import checking
from relay.engines.reviewer.answer import read_answer
from relay.engines.reviewer.neutral_copy import neutral_copy
from relay.engines.reviewer.own_tests import TestEnd, run_tests
from relay.engines.reviewer.prompt import review_prompt
from relay.engines.reviewer.submission import (
    Submission,
    advice_on_a_changed_task,
    changed_since,
    on_the_same_base,
)
from relay.engines.run.consult import Consultation, consult
from relay.engines.run.context import Run
from relay.state.known_secrets import known_secrets
from relay.state.layout import REVIEW_ANSWER
from relay.state.run_records import Review
from relay.wording import first_few
from relay.workspace import files


@dataclass(frozen=True)
class Rounds:
    """The reviews of one submission in a run. A step that needs a reviewer may raise NoAnswer."""

    run: Run
    work: Submission
    say: Callable[[str], None]

    def next_review(self, earlier: Review | None) -> Review | None:
        """Return the review that the work now has. None means that the run has no reviewer."""
        if earlier is None:
            return self._first_look(may_send_back=True)
        is_unchanged = self._changed_since(earlier) == []
        if is_unchanged and earlier.handoff == self.work.handoff:
            return earlier
        if earlier.report.is_sent_back:
            return self._look_at_the_repair(earlier)
        # A dispute is for a person to settle, and any other verdict is on the code that was read.
        if is_unchanged or earlier.report.stops_the_work:
            return self._as_review(earlier, earlier.report)
        review = self._first_look(may_send_back=not earlier.was_sent_back)
        return review and replace(
            review, was_sent_back=review.was_sent_back or earlier.was_sent_back
        )

    def another_opinion(self, earlier: Review | None) -> Review | None:
        """Return a new review. It never lifts the open findings against the same code."""
        if earlier is None or not earlier.report.open_findings:
            return self._first_look(may_send_back=False)
        if self._changed_since(earlier) != []:
            return self._look_at_the_repair(earlier)
        report, tests = self._ask(earlier=None)
        known = set(earlier.report.open_findings)
        findings = tuple(dict.fromkeys((*earlier.report.open_findings, *report.findings)))
        # An approval covers only the findings that were shown.
        approved_by = "" if set(report.open_findings) - known else earlier.report.approved_by
        report = replace(
            earlier.report, verdict="disputed", findings=findings, approved_by=approved_by
        )
        return self._as_review(replace(earlier, tests=tests | earlier.tests), report)

    def _first_look(self, *, may_send_back: bool) -> Review | None:
        if not self.run.options.reviewers:
            return None
        report, tests = self._ask(earlier=None)
        has_a_cheat = any(finding.kind == "cheat" for finding in report.findings)
        verdict: Verdict | None = "disputed" if report.open_findings else "accepted"
        if report.open_findings and may_send_back and not has_a_cheat and not self.work.is_held:
            verdict = None
        review = Review(report=report, tests=tests, was_sent_back=verdict is None)
        return self._as_review(review, replace(report, verdict=verdict))

    def _look_at_the_repair(self, earlier: Review) -> Review | None:
        before, changed = earlier.report, self._changed_since(earlier)
        if changed is not None and set(changed) <= earlier.tests.keys():
            return self._as_review(earlier, replace(before, verdict="disputed"))
        ends = self._run_tests(earlier.tests)
        failing = {path for path, end in ends.items() if end != "passes"}
        if not self.run.options.reviewers:
            disputed = replace(before, verdict="disputed")
            return self._as_review(earlier, disputed) if failing else None
        after, _ = self._ask(earlier)
        findings = _after_the_repair(before.findings, after.findings, failing)
        report = replace(after, findings=findings, asked=_asked_in_both(before, after))
        verdict: Verdict = "disputed" if report.open_findings else "repaired"
        return self._as_review(earlier, replace(report, verdict=verdict))

    def _ask(self, earlier: Review | None) -> tuple[ReviewReport, dict[str, str]]:
        """Hold one session. Return its checked report, and the tests of the findings that count."""
        project, work = self.run.project(), self.work
        before_repair = on_the_same_base(project, earlier, work) if earlier else None
        copy = neutral_copy(project, work, before_repair)
        to_look_at = earlier.report.open_findings if earlier else []
        consultation = Consultation(
            role="review",
            task=work.task.id,
            title=work.task.headline,
            commit=copy.commit,
            prompt=review_prompt(project, work, copy, to_look_at),
            set_up=_remove_any_answer,
            read=partial(read_answer, known=known_secrets(project)),
            say=self.say,
        )
        agent, answer = consult(self.run, self.run.options.reviewers_of(work.author), consultation)
        tests = checking.new_tests(project, work, answer)
        findings = checking.checked(project, work, answer, self._run_tests(tests))
        if unread := [path for path in copy.not_shown if not project.is_mergeable(path)]:
            findings.append(Finding("advice", f"The reviewer was not shown {first_few(unread)}."))
        findings += advice_on_a_changed_task(project, work)
        opinion = checking.opinion_on_old_tests(work, answer)
        report = ReviewReport(agent.name, None, answer.asked, tuple(findings), opinion)
        return report, {one.test: tests[one.test] for one in findings if one.test}

    def _run_tests(self, tests: Mapping[str, str]) -> dict[str, TestEnd]:
        waiting = self.run.waiting(lambda message: None)
        step = partial(run_tests, self.run.project(), self.work, tests, waiting)
        return self.run.turns.alone_if_it_fails(step, lambda ends: "fails" in ends.values())

    def _changed_since(self, earlier: Review) -> list[str] | None:
        return changed_since(self.run.project(), earlier, self.work)

    def _as_review(self, review: Review, report: ReviewReport) -> Review:
        """Return a review as one of this submission."""
        work = self.work
        return replace(review, handoff=work.handoff, start=work.start, end=work.end, report=report)


def _remove_any_answer(folder: Path) -> None:
    """The base may track such a file, and the work's install scripts may have written one."""
    files.remove_tree(folder / REVIEW_ANSWER)


def _after_the_repair(
    before: Sequence[Finding], after: Sequence[Finding], failing_tests: set[str]
) -> tuple[Finding, ...]:
    """Return the earlier findings, each open or mended, and then the new ones."""
    repeated = {finding.evidence for finding in after if finding.is_open}
    kept = [
        replace(one, mended=one.is_open and one.test not in failing_tests)
        for one in before
        if one.evidence not in repeated
    ]
    return tuple(dict.fromkeys(sorted([*kept, *after], key=lambda one: one.kind == "advice")))


def _asked_in_both(before: ReviewReport, after: ReviewReport) -> tuple[Asked, ...]:
    """Return what the second session lists, and what only the first one saw done."""
    done_before = {asked.quote: asked for asked in before.asked if asked.where}
    return tuple((done_before | {asked.quote: asked for asked in after.asked}).values())
