"""Which code the board has in it, and what it says of the rest."""

import json
import re

import pytest
from scripted_agents import Night
from support import TOKEN

from relay.engines.reports import board_code


def page_of(project):
    return project.read(project.json("board")["path"])


def items_of(project):
    text = re.search(r'id="data"[^>]*>(.*?)</script>', page_of(project), re.S)[1]
    return {item.get("task"): item for item in json.loads(text)["items"]}


def code_of(project, task="T001"):
    return {file["path"]: file for file in items_of(project)[task]["code"]}


def finish(project, files):
    task = project.json("task", "add", "Work")["task"]["id"]
    project.ok("claim", task)
    project.write(files)
    project.finish(task=task)


def test_landed_work_has_its_code_until_it_is_seen(project):
    finish(project, {"src/a.txt": "first\n"})
    project.ok("review", "--seen")
    finish(project, {"src/b.txt": "second\n"})

    items = items_of(project)

    assert items["T002"]["is_new"]
    assert "+second" in items["T002"]["code"][0]["patch"]
    assert items["T001"].keys().isdisjoint({"is_new", "code"})
    assert items["T001"]["files"] == ["src/a.txt"]


def test_a_moved_file_has_only_its_changed_lines(project):
    lines = "".join(f"line {number}\n" for number in range(40))
    project.commit({"src/old.txt": lines})
    finish(project, {"src/old.txt": None, "src/new.txt": f"{lines}one more\n"})

    code = code_of(project)

    assert list(code) == ["src/new.txt"]
    assert "+one more" in code["src/new.txt"]["patch"]
    assert "line 3\n" not in code["src/new.txt"]["patch"]


@pytest.mark.parametrize("name", ['say "hi".txt', "tab\té.txt", "a b/c d.txt", ".npmrc"])
def test_no_file_is_left_out_for_its_name(project, name):
    finish(project, {f"src/{name}": "diff --git a/x b/x\n", "src/z.txt": "other\n"})

    assert code_of(project)[f"src/{name}"]["patch"].endswith("\n+diff --git a/x b/x\n")


@pytest.mark.parametrize("text", ["a line\n" * 6000, "one line " * 40_000], ids=["long", "wide"])
def test_a_huge_file_names_a_command_that_shows_it(project, text):
    finish(project, {"src/huge.txt": text, "src/small.txt": "small\n"})

    code = code_of(project)

    assert "+small" in code["src/small.txt"]["patch"]
    assert "patch" not in code["src/huge.txt"]
    shown = project.shell(code["src/huge.txt"]["command"]).out
    assert shown.count("line") >= text.count("line")


def test_a_binary_file_names_a_command_that_saves_it(project):
    project.commit({"src/it's gone.png": b"\0old"})
    finish(project, {"src/it's gone.png": None, "src/logo.png": b"\0\1\2 and new"})

    for file in code_of(project).values():
        project.shell(file["command"])

    assert {path.read_bytes() for path in project.path.glob(".relay/run/*.png")} == {
        b"\0old",
        b"\0\1\2 and new",
    }


def test_among_very_many_unseen_changes_the_newest_have_their_code(project, monkeypatch):
    monkeypatch.setattr(board_code, "_MOST_NEW_CHANGES", 1)
    finish(project, {"src/a.txt": "first\n"})
    finish(project, {"src/b.txt": "second\n"})

    items = items_of(project)

    assert ("code" in items["T002"], "code" in items["T001"]) == (True, False)
    assert (items["T001"]["is_new"], items["T001"]["files"]) == (True, ["src/a.txt"])


def test_parked_work_has_its_code(begun):
    begun.write({"src/half.txt": "half done\n"})
    begun.park()

    assert "+half done" in code_of(begun)["src/half.txt"]["patch"]


def test_work_that_is_held_for_a_secret_names_every_file_and_hides_the_secret(begun):
    begun.write({"src/keys.txt": f"key = {TOKEN}\n", "src/plain.txt": "plain\n"})
    assert begun.done().code == 3

    code = code_of(begun)

    assert "+key = " in code["src/keys.txt"]["patch"]
    assert TOKEN not in page_of(begun)
    plain = code["src/plain.txt"]
    assert "plain" in (plain.get("patch") or begun.shell(plain["command"]).out)


def test_a_change_to_the_queue_is_shown_when_work_is_held_for_it(project):
    project.ok("task", "add", "Work")
    project.ok("task", "add", "Something hard")
    project.commit()
    tree = project.worktree("T1")
    tree.write({"src/a.txt": "work\n"})
    tree.edit("TASKS.md", "Something hard", "Something easy")
    assert tree.done().code == 3

    assert "+- [ ] T002 Something easy" in code_of(project)["TASKS.md"]["patch"]


def test_a_file_that_a_blocked_handoff_left_out_is_named_beside_those_it_saved(project):
    night = Night.start(project)
    work = f"mkdir src; echo fine > src/fine.txt; echo {TOKEN} > src/client.py"
    night.run(night.agent("a", f'{work}; relay session end --blocked "Is it right?"'), code=3)

    (item,) = project.json("review")["items"]
    assert (item["files"], item["unsaved"]) == (["src/fine.txt"], ["src/client.py"])
