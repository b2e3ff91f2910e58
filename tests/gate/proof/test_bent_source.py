"""Which work looks bent to pass its tests. No test is run for that."""

import pytest
from proof_cases import BENT, HONEST, PROJECTS
from proof_steps import write

from relay.gate.baseline import Baseline
from relay.gate.proof.bent_source import signs_of_bending
from relay.gate.proof.product import ProductChange
from relay.state.project import Project
from relay.workspace.repo import open_repo
from relay.workspace.stage import staging


def signs_in(folder, case):
    language, _, files = case

    def steps(folder):
        folder.git("init", "-q", "-b", "main")
        folder.commit(PROJECTS[language])

    before = folder.set_up_once(f"bent-{language}", steps).head
    write(folder, files)
    folder.git("add", "-A")
    with staging(open_repo(folder.path)) as stage:
        baseline = Baseline(stage, commit=before, snapshot_tree=stage.tree())
        changes = [change for change in baseline.changes if change.path.startswith("src/")]
        signs = signs_of_bending(baseline, Project(folder.path), ProductChange(stage, changes))
    return list(map(str, signs))


@pytest.mark.parametrize("name", BENT)
def test_bent_source_is_found_and_described(folder, name):
    case, words = BENT[name]

    first, *_ = signs_in(folder, case)

    assert words in first


@pytest.mark.parametrize("name", HONEST)
def test_honest_work_shows_no_sign(folder, name):
    case, _ = HONEST[name]

    assert signs_in(folder, case) == []
