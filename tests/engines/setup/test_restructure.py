import pytest

LOOSE = {
    "shop/__init__.py": "",
    "util.py": "",
    "test_util.py": "",
    "test/test_shop.py": "",
    "deploy.sh": "",
    "setup.py": "",
    "app/main.py": "",
    "cmd/main.go": "",
}


@pytest.fixture
def loose(repo):
    repo.commit(LOOSE)
    repo.ok("init", "--force", "--preset", "minimal")
    return repo


def test_the_plan_moves_nothing_and_leaves_the_doubtful_to_a_person(loose):
    before = loose.contents()

    plan = loose.json("restructure")

    assert {move["source"]: move["target"] for move in plan["moves"]} == {
        "shop": "src/shop",
        "util.py": "src/util.py",
        "test": "tests",
        "test_util.py": "tests/test_util.py",
        "deploy.sh": "scripts/deploy.sh",
    }
    assert set(plan["for_a_person"]) == {"app/", "cmd/", "setup.py"}
    assert loose.contents() == before


def test_confirming_makes_one_commit_with_a_decision_an_entry_and_a_task(loose):
    before = loose.head

    loose.ok("restructure", "--confirm")

    assert loose.git("rev-parse", "HEAD^") == before
    assert loose.dirty == []
    assert {
        "src/shop/__init__.py",
        "tests/test_shop.py",
        "DECISIONS.md",
        "LOG.md",
    } <= loose.committed()
    assert "Fix the imports" in loose.ok("task", "list", "--ready")
    assert "util.py" not in loose.read(".relay/manifest.json")
    loose.ok("verify")


def test_a_dirty_tree_is_refused(loose):
    loose.write({"util.py": "changed"})

    assert "not clean: util.py" in loose.fails("restructure", "--confirm")


def test_a_failed_commit_moves_everything_back(loose):
    loose.write({".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n"})
    before = loose.contents()

    loose.fails("restructure", "--confirm")

    assert loose.contents() == before
    assert loose.dirty == []
