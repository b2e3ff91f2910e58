"""What relay keeps inside a project's folder is none of the business of the project's runner."""

import pytest
from support import Folder, need, posix_only

from relay.checkouts.agent_environment import for_an_agent
from relay.state.project import Project

pytestmark = posix_only
RED_TEST = "require('node:test')('old', () => { throw new Error('a copy ran'); });\n"


def assert_node_finds_no_test(folder):
    need("node")
    ran = folder.run("node", "--test", check=False)
    assert ran.code == 0 and "tests 0" in ran.text, ran.text


@pytest.fixture
def queued(project):
    project.ok("task", "add", "One")
    project.append(".gitignore", "*.local.js\n")
    project.commit()
    return project


def test_node_does_not_run_a_removed_worktrees_tests(queued):
    queued.worktree().write({"test/old.local.js": RED_TEST})
    queued.ok("release", "T1")

    assert "T001/test/old.local.js" in queued.ok("clean", "--confirm")

    assert_node_finds_no_test(queued)
    [saved] = (queued / ".git/relay-trash").glob("2*/T001/test/old.local.js.saved")
    assert saved.read_text() == RED_TEST


def test_node_does_not_run_what_was_saved_without_git(folder):
    folder.ok("onboard")

    Project(folder.path).destroyer().keep_content("old.test.js", RED_TEST.encode())

    assert_node_finds_no_test(folder)


def test_node_does_not_run_the_tests_of_packages_that_an_agent_cached(project):
    Folder(Project(project.path).run_state.agent_caches).write({"go/lib/test/a.js": RED_TEST})

    assert_node_finds_no_test(project)


def test_node_does_not_trip_over_a_link_to_a_program_that_is_gone(queued):
    queued.write({"../relay": ""})
    for_an_agent(Project(queued.path), queued.worktree().path, queued / "../relay")
    (queued / "../relay").unlink()

    assert_node_finds_no_test(queued)


def test_the_links_that_uv_keeps_in_an_agents_cache_stop_no_command(project):
    cache = Folder(Project(project.path).run_state.agent_caches / "uv")
    cache.write({"archive/step.py": ""})
    (cache / "wheel").symlink_to("archive")

    project.ok("task", "add", "One")
