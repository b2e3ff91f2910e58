"""What a pull request says."""

from relay.engines.pull_requests.description import proposal_for
from relay.state.project import Project
from relay.state.run_records import SharedWork


def test_it_names_the_dependencies_that_the_work_adds_and_no_others(project):
    project.ok("task", "add", "Colour the output")
    project.commit({"package.json": '{"dependencies": {"left-pad": "1"}}'})
    start = project.head
    project.commit({"package.json": '{"dependencies": {"left-pad": "1", "chalk": "5"}}'})
    main = Project(project.path)

    def body(since):
        work = SharedWork(outcome="finished", base="main", start=since, head=project.head)
        return proposal_for(main, main.task("T1"), work, "main").body

    assert "### New dependencies\n\n- `chalk`\n" in body(start)
    assert "left-pad" not in body(start)
    assert "New dependencies" not in body(project.head)
