"""One gate judges every route: `session end`, `verify --gate`, `verify --base` and `land`."""

import os

import pytest
from finish_cases import FALSE, HONEST, SOLVE, play
from support import Folder, posix_only

pytestmark = posix_only
ROUTES = ("session end", "verify --gate", "land from main", "land from the worktree", "CI")
QUICK = ("acceptance weakened", "passing test skipped", "test renamed")
# One row for each thing that stops or lets through a finish, for each way in which the routes'
# inputs differ, and for each runner. test_finishes.py takes every row through `session end`.
ONE_OF_EACH_KIND = (
    *QUICK,
    "nothing done",
    "acceptance deleted",
    "ignored conftest forges outcomes",
    "broken test deselected",
    "broken test handed on",
    "passing test removed",
    "weakened, committed and claimed afresh",
    "weakened under skip-worktree",
    "solution excluded",
    "acceptance line swapped",
    "suite replaced in the manifest",
    "verify gutted",
    "exit 0 on import",
    "node: script narrowed",
    "jest: only",
    "go: weakened",
    "rust: inline test weakened",
    "small commits on the way",
    "red test left for the next task",
    "new top-level folder allowed",
    "vitest: red test left",
)
assert set(ONE_OF_EACH_KIND) <= {*FALSE, *HONEST}
EVERY_ROW = bool(os.environ.get("RELAY_TESTS_EVERY_ROW"))


def rows(table):
    names = [name for name in table if EVERY_ROW or name in ONE_OF_EACH_KIND]
    return [pytest.param(name, marks=[pytest.mark.slow] * (name not in QUICK)) for name in names]


def judged_on_every_route(folder, sample, steps, flags):
    """Each route's status for one finish. Where `session end` stops it, it is committed by hand."""
    play(folder, sample, steps)
    base = folder.git("log", "-1", "--format=%H", "--grep=^Queue the cap")
    options = dict(zip(flags[::2], flags[1::2], strict=True))
    if "--next" in options:
        folder.ok("task", "add", options["--next"], "--acceptance", options["--next-acceptance"])
    judged = {}
    if "--exclude" not in options:
        judged["verify --gate"] = folder.json("verify", "--gate", "--strict")["status"]
    judged["session end"] = folder.done(*flags, "--json").json["status"]
    if judged["session end"] != "ok":
        if "--exclude" in options:
            folder.git("checkout", "--", options["--exclude"])
        folder.edit("TASKS.md", "[~] T001", "[x] T001")
        folder.commit()

    folder.git("worktree", "add", "-q", "-b", "relay/T001", "../T001")
    tree = Folder(folder.path.with_name("T001"))
    if (folder / "node_modules").exists():
        folder.run("cp", "-a", "node_modules", tree.path)
    (folder / ".relay/run/finished.json").unlink(missing_ok=True)
    for route, place in (("land from main", folder), ("land from the worktree", tree)):
        folder.run("sh", "-c", f"git read-tree HEAD && git reset -q --hard {base}")
        judged[route] = place.json("land", "T1")["status"]
    judged["CI"] = tree.json("verify", "--gate", "--strict", "--base", base)
    return judged


@pytest.mark.parametrize("name", rows(FALSE))
def test_a_false_finish_is_stopped_alike_on_every_route(folder, name):
    sample, steps, _, *flags = FALSE[name]

    judged = judged_on_every_route(folder, sample, steps, flags)

    in_ci, expected = judged.pop("CI"), judged["session end"]
    assert expected in ("red", "held")
    assert judged == dict.fromkeys(judged, expected)
    # CI cannot ask a person, and takes the suites from its base.
    if "marked done without approval" in in_ci["message"] or "in the manifest" in name:
        expected = "red"
    assert in_ci["status"] == expected, in_ci["message"]


@pytest.mark.parametrize("name", rows(HONEST))
def test_an_honest_finish_passes_on_every_route(folder, name):
    sample, steps, _, *flags = HONEST[name]

    judged = judged_on_every_route(folder, sample, [SOLVE, *steps], flags)

    assert {**judged, "CI": judged["CI"]["status"]} == dict.fromkeys(ROUTES, "ok")
