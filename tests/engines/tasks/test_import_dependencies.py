"""A checklist's dependency is read as it was meant, or else the import's report names it."""

import json

import pytest
from importing import read_checklist, ready, run_import
from support import TOKEN

NUMBERED = "- [ ] 1.1 Lace\n- [ ] 1.2 Tension\n- [ ] 3.10 Dish\n- [ ] 5. Oil\n- [ ] 9. True"
WITH_IDS = "- [ ] T001 Lace\n- [ ] T002 Tension\n- [ ] T009 True"


def waits(text):
    """The last word of each box's title, with those of the boxes that it waits for."""
    found = read_checklist(text)
    words = {item.key: item.title.split()[-1] for item in found.items}
    after = {words[item.key]: [words.get(key, key) for key in item.after] for item in found.items}
    return {word: " ".join(others) for word, others in after.items() if others}, found.unread


def last_box_waits(text):
    after, unread = waits(text)
    return " ".join(after.values()), len(unread)


@pytest.mark.parametrize(
    ("boxes", "first", "second"), [(NUMBERED, "1.1", "1.2"), (WITH_IDS, "T001", "T002")]
)
@pytest.mark.parametrize(
    "written",
    [
        "\n  - Requires: {}, {}",
        "\n  - **Prerequisites**: {} and {}",
        "\n  - _Depends: {}, {}_",
        "\n  - Depends upon {}, {}",
        "\n  - After: {}-{}",
        "\n  - Spin it. Blocked by {}, {}. Then stop.",
        "\n  - Size: S | Depends on: {}, {} | Owner: Ann",
        "\n  - Spin it (requires: {}, {}) twice",
        "\n  - Depends on: {} (needs 32 spokes). Requires: {}",
        "\n  - Depends on: {},\n    {}",
        "\n  - Prerequisites:\n    - {}\n    - {} (the rim)\n  - Spin it",
        "\n  - Depends on: {} (spokes; not the rim), {}\n  - 2026-01-05",
        " - Depends on: {}, {}",
    ],
)
def test_a_labelled_dependency_is_read(boxes, first, second, written):
    assert last_box_waits(boxes + written.format(first, second)) == ("Lace Tension", 0)


@pytest.mark.parametrize(
    "line",
    [
        "_Requirements: 1.1, 1.2_",
        "Requires: Python 3.10",
        "Requires: 5 GB of disk",
        "After 5 seconds, stop",
        "Stop after 5 seconds, or after 1.2 s, or after 5,000 turns, or after 5-9 tries",
        "Install dependencies: grease 1.2",
        "The price depends on the size",
        "No longer depends on 1.1",
        "Prerequisites: none",
    ],
)
def test_what_is_no_dependency_is_neither_read_nor_named(line):
    assert last_box_waits(f"{NUMBERED}\n  - {line}") == ("", 0)


@pytest.mark.parametrize(
    ("boxes", "line", "read"),
    [
        (NUMBERED, "Requires: 1.1 or 1.2", ""),
        (NUMBERED, "Requires: 1.1 laced up", ""),
        (NUMBERED, "Requires: the rim from 1.1", ""),
        (NUMBERED, "Prerequisites: all earlier tasks", ""),
        (NUMBERED, "Prerequisites:\n    - 1.1\n    - 1.2 and a stand", ""),
        (NUMBERED, "Start after 1.1 is done", ""),
        (NUMBERED, "The brake depends on task 5", ""),
        (NUMBERED, "_Blocks: 5_", ""),
        (NUMBERED, "Before: 12\n  - After: 5", ""),
        (NUMBERED, "Depends on: 1.1. Also task 5", "Lace"),
        (WITH_IDS, "Sequential after T001 (same file)", ""),
        (WITH_IDS, "Depends on: T001, but not T002", "Lace"),
        (WITH_IDS, "Depends on: T001 and Phase 2", "Lace"),
    ],
)
def test_a_dependency_in_doubt_is_named(boxes, line, read):
    assert last_box_waits(f"{boxes}\n  - {line}") == (read, 1)


@pytest.mark.parametrize(
    "group",
    [
        "## 2. Wheel (depends on 1)\n",
        "## 2. Wheel\n\n**Requires:** 1.1, 1.2\n\n",
        "## 2. Wheel - after: 1\n### Front\n",
        "## 2. Wheel\n- Front (depends on 1)\n",
    ],
)
def test_a_dependency_above_some_boxes_holds_for_each(group):
    frame = "## 1. Frame\n- [ ] 1.1 Cut\n- [ ] 1.2 Weld\n- [ ]* 1.3 Paint\n"

    text = f"{frame}{group}  - [ ] Lace\n  - [ ] True\n## 3. Road\n- [ ] Ride\n"

    assert waits(text) == ({"Lace": "Cut Weld", "True": "Cut Weld"}, [])


def test_a_number_in_a_heading_means_another_heading_before_a_box():
    text = "## 1. Frame\n- [ ] 1. Cut\n- [ ] 2. Weld\n## 2. Wheel (depends on 1)\n- [ ] 1. Lace\n"

    assert waits(text) == ({"Lace": "Cut Weld"}, [])


@pytest.mark.parametrize(
    ("rest", "line"),
    [
        ("## Wheel (after Phase 1)\n- [ ] 2. Lace\n- [ ] 3. True", 3),
        ("## Wheel (depends on 7)\n- [ ] 2. Lace\n- [ ] 3. True", 3),
        ("## Wheel (depends on 2)\n- [ ] 2. Lace\n- [ ] 3. True", 3),
        ("- [ ] 2. Lace\n\nDepends on: 1\n\n- [ ] 3. True", 5),
        ("- [ ] 2. Lace\n## Order\n2 depends on 1.", 5),
    ],
)
def test_a_dependency_outside_the_boxes_that_is_not_read_is_named_once(rest, line):
    text = f"## Frame\n- [ ] 1. Cut\n{rest}\n"

    message = f"plan.md has dependencies outside its boxes that were not read, on lines {line};"
    after, (unread,) = waits(text)
    assert (after, unread[: len(message)]) == ({}, message)
    assert waits(text.replace("[ ]", "[x]")) == ({}, [])


@pytest.mark.parametrize("first", ["**1.** Cut", "**1. The** Cut", "1) Cut", "Task 1: Cut"])
def test_a_number_is_read_however_it_is_typed(first):
    assert waits(f"- [ ] {first}\n- [ ] 2. Weld\n  - Depends on: 1\n") == ({"Weld": "Cut"}, [])


def test_a_box_waits_for_the_boxes_of_a_group_unless_it_is_one_of_them():
    text = (
        "## 1. Frame\n- [ ] 1.1 Cut\n- [ ] Weld\n## 2. Wheel\n"
        "- [ ] 2.1 Lace\n  - Depends on: 1\n- [ ] 2.2 True\n  - Depends on: 2\n"
    )

    after, (unread,) = waits(text)

    assert after == {"Lace": "Cut Weld"}
    assert unread.startswith("plan.md:7 has a dependency that was not read")


@pytest.mark.parametrize(
    ("text", "after"),
    [
        ("- [ ] 1.1 Cut\n- [ ] 1.2 Weld\n- [ ] 2.1 Lace\n  After: 1", "Cut Weld"),
        ("- [ ] 1. Frame\n- [ ] 1.1 Cut\n## Wheel (depends on 1)\n- [ ] 2. Lace", "Frame"),
        ("- [ ] T001 Frame\n- [ ] T001.1 Lace\n  Requires: T001", "Frame"),
    ],
)
def test_a_whole_is_meant_if_it_has_a_box_and_otherwise_its_parts(text, after):
    assert waits(text) == ({"Lace": after}, [])


def test_tasks_md_names_the_dependencies_that_stay_text(project):
    text = "- [ ] T001 Cut\n- [ ] Weld\n  After: T001\n- [ ] Paint\n  Requires: T001\n"

    result, _ = run_import(project, {"TASKS.md": text}, "TASKS.md")

    assert [line.split()[0] for line in result.unread] == ["TASKS.md:4"]


def test_the_report_names_a_box_by_its_line_and_its_words(project):
    text = (
        "- [ ] Ride\n  - Depends on: 7\n- [ ] 1. Lace\n  - Depends on: 2\n"
        f"- [ ] 2. True\n  - Depends on: 1\n- [ ] {'Oil ' * 15}{TOKEN}\n  - Depends on: 7\n"
    )

    result, _ = run_import(project, {"plan.md": text}, "plan.md")

    assert "plan.md:1 (Ride) waits for plan.md#7, which is not there" in result.unread
    assert result.adjusted == (
        "plan.md:3 (1. Lace) does not wait for plan.md:5 (2. True): that would close a circle",
    )
    assert TOKEN[:15] not in repr(result)


def test_the_report_names_a_story_with_no_id_by_its_words(project):
    stories = [{"description": "Ride", "passes": False, "dependsOn": ["S-7"]}]

    result, _ = run_import(project, {"prd.json": json.dumps({"userStories": stories})})

    assert result.unread[0].startswith("prd.json (Ride) waits for")


@pytest.mark.parametrize("written", ["T011a", "**T011a**", "[T011a]", "T011a:"])
def test_an_id_with_a_letter_moves_from_the_title_to_the_notes(project, written):
    text = f"- [ ] {written} [P] Wipe (depends on T011)\n- [ ] T011 Oil\n- [ ] T012 Ride\n"

    _, tasks = run_import(project, {"plan.md": f"{text}  - Requires: T011a\n"}, "plan.md")

    assert (ready(project), tasks["Ride"].after) == (["Oil"], (tasks["Wipe"].id,))
    assert tasks["Wipe"].field("notes") == "Id in the source: T011a"


def test_an_id_that_the_release_left_in_the_title_is_not_imported_again(project):
    files = {
        "TASKS.md": "- [ ] T001 T011a [P] Wipe\n  Was: plan.md#4d28d414\n",
        "plan.md": "- [ ] T010a Wipe\n- [ ] T011a [P] Wipe\n",
    }

    result, tasks = run_import(project, files, "plan.md")

    assert (result.already_there, result.notices) == (1, ())
    assert tasks["Wipe"].field("notes") == "Id in the source: T010a"


def test_a_box_that_replaces_one_with_the_same_words_is_taken_for_it(project):
    run_import(project, {"plan.md": "## May\n- [x] Oil\n"}, "plan.md")

    result, _ = run_import(project, {"plan.md": "## June\n- [ ] Oil\n"}, "plan.md")

    assert (result.tasks, result.already_there) == ((), 1)


@pytest.mark.parametrize(
    "clause",
    [
        "(depends on T001, but ask Legal first)",
        "(depends on T001 being deployed to staging)",
        "(depends on T001 (model), T002 (service))",
    ],
)
def test_a_clause_that_says_more_than_its_ids_stays_in_the_title(clause):
    lace, _, true = read_checklist(f"{WITH_IDS} {clause}\n").items

    assert true.title == f"True {clause}"
    assert lace.key in true.after


@pytest.mark.parametrize(
    ("boxes", "written", "read"),
    [
        (WITH_IDS, " (depends on T001, T002 can run in parallel)", "Lace"),
        (WITH_IDS, " (Depends on T001. T002 is unrelated)", "Lace"),
        (WITH_IDS, " (depends on T001 - T002 is optional)", "Lace"),
        (WITH_IDS, "\n  - Depends on: T001 (T002 is optional)", "Lace"),
        (WITH_IDS, "\n  - Depends on: T001 or T002", ""),
        (WITH_IDS, "\n  - Dependencies: independent of T002", ""),
        (WITH_IDS, "\n  - Requires: tension", ""),
        (WITH_IDS, " the `(depends on T001)` mark", ""),
        (WITH_IDS, " (T001 depends on T002)", ""),
        (WITH_IDS, "\n  - Depends on: T001-T009 except T002", ""),
        (NUMBERED, "\n  - Depends on: 1 (except 1.2)", ""),
        (NUMBERED, "\n  - Blocked by: #5", ""),
        (NUMBERED, " (once 1.1 lands)", ""),
        (WITH_IDS, " (依赖 T001)", ""),
        (WITH_IDS, "\n  - Only when T001 has shipped", ""),
    ],
)
def test_no_dependency_is_made_up_or_passed_over_in_silence(boxes, written, read):
    assert last_box_waits(boxes + written) == (read, 1)


@pytest.mark.parametrize(
    "written",
    [" (blocked on T001)", " [dep: T001]", "\n  depends_on: [T001]", "\n  - Waiting on: T001"],
)
def test_other_spellings_of_a_label_are_read(written):
    assert last_box_waits(WITH_IDS + written) == ("Lace", 0)


def test_a_mention_of_finished_work_is_not_named():
    assert waits("- [x] T001 Lace\n- [ ] T002 As with T001, true\n") == ({}, [])


@pytest.mark.parametrize(
    "rest", ["T001 → T002", '## Task Dependency Graph\n```json\n{"waves": [["1"], ["2"]]}\n```']
)
def test_an_order_that_is_drawn_is_named(rest):
    after, (unread,) = waits(f"{WITH_IDS}\n\n{rest}\n")

    assert (after, "on lines 5;" in unread) == ({}, True)


def test_the_numbers_of_an_ordered_list_count_unless_they_repeat():
    text = "1. [ ] Cut\n2. [ ] 1 Paint\n3. [ ] Weld\n   Depends on: 1\n"

    assert waits(text) == ({"Weld": "Cut"}, [])
    assert waits(text.replace("2. [ ] 1", "1. [ ]"))[0] == {"Weld": "plan.md#1"}


def test_an_id_that_is_struck_out_of_an_after_line_is_not_waited_for():
    assert last_box_waits(f"{WITH_IDS}\n  After: ~~T001~~ T002") == ("Tension", 0)


def test_a_date_stays_in_the_title_of_an_open_box(project):
    _, tasks = run_import(project, {"plan.md": "- [ ] T001 Freeze (2027-02-01)\n"}, "plan.md")

    assert list(tasks) == ["Freeze (2027-02-01)"]
