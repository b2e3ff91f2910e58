"""Paths and globs as people type them."""

import pytest
from support import Folder

from relay.documents.globs import matcher
from relay.state.patterns import as_typed_here, without_a_file
from relay.state.project import Project


@pytest.fixture
def queued(project):
    for title in ("One", "Two", "Three"):
        project.ok("task", "add", title)
    return project


@pytest.mark.parametrize(
    "typed",
    ["{top}/src/api/**", "{link}/src/api/", "{top}", ".", "src//api", "src/ui/../api", "src/./api"],
)
def test_a_pattern_typed_as_a_path_owns_that_path(queued, tmp_path, typed):
    (tmp_path / "link").symlink_to(queued.path)
    queued.commit({"src/api/old.py": ""})

    said = queued.ok("claim", "T1", "--owns", typed.format(top=queued.path, link=tmp_path / "link"))

    assert "No file matches" not in said
    assert "overlaps" in queued.fails("claim", "T2", "--owns", "src/api/new.py")


def test_a_path_at_the_top_owns_no_namesake_below(queued):
    queued.ok("claim", "T1", "--owns", "src/../api")

    queued.ok("claim", "T2", "--owns", "src/api/new.py")
    queued.fails("claim", "T3", "--owns", "api/new.py")


@pytest.mark.parametrize("typed", ["../other/**", "/elsewhere/src", "src/{a,b}/**", "src/a,src/b"])
def test_a_pattern_that_matches_no_file_is_named_and_can_be_corrected(queued, typed):
    queued.commit({"src/a/x.py": "", "src/b/y.py": ""})

    assert f"No file matches {typed} yet" in queued.ok("claim", "T1", "--owns", typed)

    assert queued.json("claim", "T1", "--resume", "--owns", "src/a")["owns"] == ["src/a"]


@pytest.mark.parametrize(
    ("inside", "typed"),
    [
        (".", "{top}/src/[id]/scratch.py"),
        (".", "src/[id]/**"),
        ("src", "[id]/scratch.py"),
        ("src", "src/[id]/scratch.py"),
        ("src", "./src/[id]/scratch.py"),
        ("src/[id]", "./*.py"),
        ("src/[id]", "."),
        ("src/[id]", "scratch.py"),
        ("src/api", "../[id]/scratch.py"),
    ],
)
def test_a_path_means_the_same_file_however_it_is_typed(repo, monkeypatch, inside, typed):
    paths = ["src/api/mine.py", "src/[id]/scratch.py"]
    repo.write(dict.fromkeys(paths, ""))
    monkeypatch.chdir(repo / inside)

    pattern = as_typed_here(Project(repo.path), typed.format(top=repo.path))

    assert list(filter(matcher((pattern,)), paths)) == ["src/[id]/scratch.py"]
    assert without_a_file(Project(repo.path), [pattern]) == []


def test_a_path_that_is_typed_in_a_subfolder_is_left_out_of_a_handoff(queued):
    queued.ok("claim", "T1")
    queued.write({"src/api/mine.py": "", "src/[id]/scratch.py": ""})

    said = Folder(queued / "src/api").finish("--exclude", "../[id]/scratch.py")

    assert queued.dirty == ["?? src/[id]/scratch.py"]
    assert "No file matches" not in said


def test_an_exclusion_that_matches_no_file_is_named(queued):
    queued.ok("claim", "T1")

    assert "No file matches --exclude a.py,b.py" in queued.finish("--exclude", "a.py,b.py")
