"""Hold changes that no test can judge: to relay's own settings, to CI, and to `protectedPaths`."""

import re
from dataclasses import replace
from typing import Any

from relay.documents.globs import matcher, names_one_file
from relay.documents.manifest import Manifest
from relay.gate.baseline import Baseline
from relay.gate.candidate import Candidate
from relay.gate.receipt import Receipt
from relay.gate.verdict import CheckResult, Hold, subject
from relay.projection import scaffold, templates
from relay.state import layout
from relay.state.view import ProjectView
from relay.state.written_settings import was_written_by_relay
from relay.testing.shell_words import Words
from relay.testing.steps import may_run_tests, steps_of
from relay.testing.suites import detect
from relay.workspace.repo import Change

# What `sync`, `restructure` and `onboard` keep up to date.
_MAINTAINED_BY_RELAY = ("codeRoots", "docsRoots", "restructuredAt", "templatesFrom")
_KNOWN_FAILURES = "gate.knownFailures"
_SUITES = "gate.suites"
_CI_FILE = re.compile(
    r"(\.(github|gitea|forgejo)/(workflows|actions)|\.gitlab/ci|\.ci)/.*(?<!\.md)"
    r"|\.(circleci|buildkite|woodpecker|semaphore|teamcity|azure-pipelines|builds)/.*(?<!\.md)"
    r"|(.*/)?(Jenkinsfile(\.\w+)?|[^/]*\.gitlab-ci\.ya?ml|azure-pipelines[^/]*\.ya?ml)"
    r"|\.?(travis|drone|woodpecker|cirrus|appveyor|bitbucket-pipelines|cloudbuild|buildspec)\.ya?ml"
)


def check(candidate: Candidate, receipt: Receipt) -> CheckResult:
    if (baseline := candidate.baseline) is None:
        return CheckResult()
    is_protected = matcher(candidate.inherited_manifest.protected_paths)
    holds, listed = [], []
    for change in sorted(baseline.changes):
        if is_protected(change.path):
            reason = f"{change.path} changed, and is in protectedPaths"
            holds.append(_file_hold(reason, baseline, change))
        elif layout.is_setting(change.path):
            if hold := _setting_hold(candidate, baseline, change):
                holds.append(hold)
            else:
                listed.append(change.path)
        elif is_a_ci_file(change.path):
            reason = f"{change.path} changed: CI can drop the tests, and has the secrets"
            holds.append(_file_hold(reason, baseline, change))
    receipt = replace(receipt, listed=(*receipt.listed, *listed))
    return CheckResult(receipt=receipt, holds=tuple(holds))


def is_a_ci_file(path: str) -> bool:
    return _CI_FILE.fullmatch(path) is not None


def manifest_hold(baseline: Baseline, project: ProjectView, *, by_relay: bool) -> Hold | None:
    """`by_relay` says that the new manifest is just as one of relay's commands wrote it."""
    if baseline.manifest is None:
        return None
    before, after = _flattened(baseline.manifest), _flattened(project.manifest)
    if by_relay and before.get(_SUITES) != after.get(_SUITES) and _gains_tests(baseline, project):
        del after[_SUITES]
    keys = []
    for key in sorted({*before, *after}):
        old_value, new_value = before.get(key), after.get(key)
        if old_value != new_value and not _is_harmless(key, old_value, new_value, by_relay):
            keys.append(key)
    if not keys:
        return None
    return Hold(
        reason=f"The manifest changed: {', '.join(keys)}",
        paths=(layout.MANIFEST,),
        subjects=tuple(subject("manifest", key, after.get(key)) for key in keys),
    )


def _gains_tests(baseline: Baseline, project: ProjectView) -> bool:
    """Whether relay could run no test before, and has been given a command that may run some."""
    if baseline.project.manifest.gate.suites is not None:
        return False
    steps: list[Words] = []
    for suite in project.manifest.gate.suites or ():
        steps += steps_of(project, suite.command, suite.cwd).commands
    return any(map(may_run_tests, steps)) and not detect(baseline.project, sorted(baseline.files))


def _file_hold(reason: str, baseline: Baseline, change: Change) -> Hold:
    """An approval covers the file's content; or the same edit, once others' are merged with it."""
    subjects = [subject("file", change.path, change.new_blob)]
    diff = baseline.stage.diff(baseline.commit, baseline.snapshot_tree, [change.path])
    # A diff shows neither a binary file's content, nor bytes that are not text.
    if "\n@@ " in diff and "\ufffd" not in diff:
        edited_lines = [line for line in diff.split("\n") if line.startswith(("+", "-"))]
        subjects.append(subject("edit", change.path, edited_lines))
    return Hold(
        reason=reason,
        paths=(change.path,),
        subjects=tuple(subjects),
        spare_subjects=len(subjects) - 1,
    )


def _setting_hold(candidate: Candidate, baseline: Baseline, change: Change) -> Hold | None:
    project, path = candidate.project, change.path
    by_relay = was_written_by_relay(candidate.checkout, path, project.raw(path))
    if path == layout.MANIFEST:
        return manifest_hold(baseline, project, by_relay=by_relay)
    is_built_in = path == layout.VERIFY and project.text(path) == templates.built_in(path)
    is_from_onboarding = baseline.manifest is None and scaffold.is_ours(project.raw(path))
    if by_relay or is_built_in or is_from_onboarding:
        return None
    return _file_hold(f"relay's own file {path} changed", baseline, change)


def _flattened(manifest: Manifest) -> dict[str, Any]:
    """The manifest's values, with those under `gate` as keys of their own."""
    values = dict(manifest.raw)
    for key, value in (values.pop("gate", None) or {}).items():
        values[f"gate.{key}"] = value
    return values


def _is_harmless(key: str, old_value: Any, new_value: Any, by_relay: bool) -> bool:
    if by_relay and key in (*_MAINTAINED_BY_RELAY, _KNOWN_FAILURES):
        return True
    if key == "allowedTopLevel":  # A new top-level folder is ordinary work.
        return bool(old_value) and set(old_value) <= set(new_value or ())
    if key == "docsIgnore":  # So is a page without front matter, as `relay allow` lists it.
        added = set(new_value or ()) - set(old_value or ())
        has_kept_all = set(old_value or ()) <= set(new_value or ())
        return has_kept_all and all(name.endswith(".md") and names_one_file(name) for name in added)
    if key == "gate.checks":  # More of them make the gate stricter.
        return by_relay and all(check in (new_value or ()) for check in old_value or ())
    if key == _KNOWN_FAILURES:  # Fewer of them make the gate stricter.
        return set(new_value or ()) <= set(old_value or ())
    return False
