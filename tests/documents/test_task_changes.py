import pytest

from relay.documents.merge import merge
from relay.documents.task_changes import task_changes
from relay.documents.tasks import TaskList

QUEUE = """\
- [ ] T001 Own
- [ ] T002 Pay *out*
  Acceptance: person:Finance agrees
  - first the refunds
- [x] T003 Old
"""


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("- [x] T003 Old\n", "", "T003 (Old) is deleted"),
        ("[ ] T002", "[-] T002", "T002 (Pay *out*) is dropped"),
        ("[ ] T002", "[x] T002", "T002 (Pay *out*) is ticked"),
        ("[x] T003", "[ ] T003", "T003 (Old) is reopened"),
        ("  Acceptance: person:Finance agrees\n", "", "T002 (Pay *out*) has a change to its acceptance"),
        ("first the refunds", "no refunds", "T002 (Pay *out*) has a change to its detail"),
        ("T001 Own", "T001 Less", "T001 (Own) has a change to its title"),
        ("- [ ] T001 Own\n", "", "T001 (Own) is deleted"),
        ("[ ] T001 Own", "[x] T001 Own\n  Notes: tricky\n  Blocked: no key", None),
        ("[ ] T002 Pay *out*", "[~] T002 Pay *out*  (codex, 2026-01-31 09:00)", None),
        ("*out*", "_out_", None),
        ("  - first", "  * first", None),
        ("\n", "\r\n", None),
        ("- [x] T003", "- [ ] T004 New\n- [x] T003", None),
    ],
)  # fmt: skip
def test_what_counts_as_a_change_to_the_queue(old, new, said):
    assert old in QUEUE
    changes = task_changes(TaskList(QUEUE), TaskList(QUEUE.replace(old, new)), "T001")
    assert list(map(str, changes)) == ([said] if said else [])


@pytest.mark.parametrize(("same_clone", "tasks"), [(False, 2), (True, 1)])
def test_one_id_and_title_with_two_acceptances_are_two_tasks_unless_one_clone_added_both(
    same_clone, tasks
):
    ours, theirs = (f"- [ ] T001 Mend the flake\n  Acceptance: {side} is calm\n" for side in "AB")
    merged = merge("TASKS.md", "", ours, theirs, same_clone=same_clone)
    assert len(TaskList(merged).tasks) == tasks
    assert "A is calm" in merged and "B is calm" in merged
