"""Find what an inherited `test:` acceptance is called after the work renamed or moved its test."""

from relay.documents.acceptance import Acceptance
from relay.gate.candidate import Candidate
from relay.gate.renames import moved_folders, moved_test_files
from relay.syntax.source import parse
from relay.syntax.test_code import tests_in
from relay.testing.results import outcomes


def renamed_selector(candidate: Candidate, acceptance: Acceptance) -> str | None:
    """Return the selector that now names the acceptance's tests; None unless they were renamed."""
    baseline, old_path = candidate.baseline, acceptance.path
    if baseline is None or not acceptance.selector or not baseline.has(old_path):
        return None
    files = moved_test_files(baseline, candidate.protection)
    path = old_path
    if not candidate.project.tree.exists(old_path):
        path = {**moved_folders(files), **files}.get(old_path, old_path)
    old = _test_names(
        old_path, baseline.project.raw(old_path) if old_path in baseline.files else b""
    )
    new = _test_names(
        path, candidate.project.raw(path) if path in candidate.snapshot.files else b""
    )
    # Renamed tests keep their order.
    lost, gained = [one for one in old if one not in new], [one for one in new if one not in old]
    names = dict(zip(lost, gained, strict=False))
    steps = acceptance.selector.replace(" > ", "::").split("::")[1:]
    selector = "::".join([path, *(names.get(step, step) for step in steps)])
    ran = outcomes(candidate.test_results)
    if any(test.matches(acceptance.selector) for test in ran):
        return None
    return selector if any(test.matches(selector) for test in ran) else None


def _test_names(path: str, content: bytes | None) -> list[str]:
    source = parse(path, content or b"")
    return [name for name, _ in tests_in(source)] if source else []
