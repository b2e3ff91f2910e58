"""The parsers, with seeded random text as well as chosen cases."""

import json
import random

import pytest

from relay.documents import json_text, marked_block
from relay.documents.decisions import Decision, Decisions
from relay.documents.log import Log, LogEntry
from relay.documents.tasks import DONE, Task, TaskList
from relay.engines.arguments import text as as_argument

FRAGMENTS = [
    *("- [ ] T001 One", "* [x] T2: Two  (2026-01-02)", "  - [~] t3 Three", "  Acceptance: a"),
    *("## Done", "## To do", "# Title", "<!--", "-->", "```", "  > quoted", "- Summary: s", "|"),
    *(
        "## 2026-01-02 10:00 | model=a | task=T001 done",
        "  (2026-01-02)",
        " \\(a, 2026-01-02 10:00)",
    ),
    *(
        "验收：好",
        "\t",
        " ",
        "\\",
        "{{ x }}",
        "<!-- relay:log-archive: a -->",
        "\u2028",
        "\x0c",
        "**",
        ">",
    ),
    *("\n", "\n", "\n", "\n", "\n", "\r\n", "\r\n", "\n\n"),
]


def random_texts(seed, count=400):
    chance = random.Random(seed)
    return ["".join(chance.choices(FRAGMENTS, k=chance.randrange(25))) for _ in range(count)]


@pytest.mark.parametrize(
    "line",
    [
        "* [ ] T4 Go",
        "+ [ ] T4 Go",
        "1. [ ] T4 Go",
        "-[ ] T4 Go",
        " - [ ] T4: Go",
        "-\t[ ]\tt004\tGo  ",
        "- [ ] **T4** Go",
    ],
)
def test_tasks_are_read_as_people_write_them(line):
    (task,) = TaskList(f"{line}\n\t 验收： ok\n")

    assert (task.id, task.title, task.acceptance) == ("T004", "Go", "ok")


def test_examples_are_not_tasks():
    tasks = TaskList(
        "```\n- [ ] T1 a\n```\n<!--\n- [ ] T2 b\n-->\n~~~~\n- [] T3\n~~~~\n- [X] T4 Real\n"
    )

    assert [(task.id, task.mark) for task in tasks] == [("T004", DONE)]
    assert tasks.near_misses() == []


def test_writing_back_what_was_read_changes_nothing():
    for text in random_texts(1):
        tasks = TaskList(text)
        assert tasks.replace_all((task, task.block) for task in tasks).text == text
        for document in (Log(text), Decisions(text)):
            assert document.replace_all((one, one.block) for one in document).text == text


def test_an_edit_changes_only_its_own_lines():
    for text in random_texts(2):
        for old in TaskList(text).by_id.values():
            edited = TaskList(text).put(old.with_fields({"Notes": "New"}, "en"))
            assert edited.text.startswith(text[: old.start])
            assert edited.text.endswith(text[old.end :])
            assert edited.by_id[old.id].field("notes") == "New"
            assert edited.by_id[old.id].title == old.title


def test_any_text_comes_back_as_it_went_in():
    for text in filter(None, (as_argument("text", one) for one in random_texts(3))):
        task = Task.new("T007", text).with_fields({"Notes": text}, "zh")
        for version in (task, task.with_mark(DONE, "2026-01-02")):
            (read,) = TaskList("# Tasks\r\n").add([version])
            assert (read.title, read.field("notes"), read.stamp) == (text, text, version.stamp)
        (entry,) = Log("").add(
            [LogEntry.new("a", "T007", "", [("Summary", text), ("Risk", text)], "en")]
        )
        assert entry.fields[1:] == [("summary", text), ("risk", text)]
        (decision,) = Decisions("").add([Decision.new(text, text, "", "en")])
        assert (decision.title, decision.value("why"), decision.is_current) == (text, text, True)


def test_a_marked_block_comes_off_without_a_trace():
    for text in random_texts(4):
        assert marked_block.without_block(marked_block.with_block(text, "*.key\n")) == text


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        '{"a": 1}',
        '{\r\n\t"a": [1, "]"]\r\n}\r\n',
        '{\n  // why\n  "a": {"b": "//"}, /* c */\n}',
        '{\n  "a": 1 // last\n}\n',
        "{\n  // nothing yet\n}\n",
    ],
)
def test_a_json_edit_keeps_the_rest_and_can_be_undone(text):
    edited = json_text.with_value(text, ("new", "key"), ["value"])

    before = json_text.loads(text, "file", comments=True)
    assert json_text.loads(edited, "file", comments=True) == {**before, "new": {"key": ["value"]}}
    assert json_text.without(edited, ("new",)) == text


def test_compact_json_is_still_the_same_json():
    value = {"a": ["x,\n", "[", "]"], "b": [[1, 2], {"c": []}], "d": ["y" * 50, "z" * 50]}

    assert json.loads(json_text.dumps(value)) == value


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_log_keeps_the_newest_marks_on_one_line_outside_its_entries(newline):
    entry = "## 2026-01-01 10:00 | model=a | task=none\n- Summary: One\n"
    text = f"# Log\n\n{entry}\n<!-- relay:folded: aa -->\n<!-- relay:folded: bb -->\n"
    marks = [f"{number:08x}" for number in range(199)]

    log = Log(text.replace("\n", newline)).with_folded(marks)

    expected = f"# Log\n\n{entry}\n<!-- relay:folded: bb {' '.join(marks)} -->\n"
    assert log.text == expected.replace("\n", newline)
    assert log.records[0].identity == entry.rstrip()
