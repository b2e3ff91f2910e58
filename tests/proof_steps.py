"""Set up work that is to be graded, and read its grade."""

from proof_cases import PROJECTS
from stacks import lend_node_tools
from support import need


def start(folder, language, **gate):
    def steps(folder):
        folder.git("init", "-q", "-b", "main")
        folder.commit(PROJECTS[language])
        if language == "ts":
            lend_node_tools(folder)
        folder.ok("init", "--force", "--preset", "minimal")
        if gate:
            folder.configure(gate=gate)

    if language != "py":
        need("node", "npm", "vitest")
    folder.set_up_once(f"proof-{language}-{abs(hash(repr(gate)))}", steps)


def write(folder, files):
    for name, text in files.items():
        if name.endswith("+"):
            folder.append(name[:-1], text)
        else:
            folder.write({name: text})


def work_on(folder, case, *task_flags, **gate):
    language, acceptance, files = case
    start(folder, language, **gate)
    folder.ok(
        "task", "add", "Cap", "--acceptance", acceptance and f"test:{acceptance}", *task_flags
    )
    folder.commit(message="Queue")
    folder.ok("claim", "T1")
    write(folder, files)
    return folder


def evidence(folder, *flags):
    result = folder.done("--json", *flags).json
    assert result["status"] == "ok", result
    return result["evidence"]


def noting(repo, name):
    """JavaScript that leaves a line in ../runs each time that it is run."""
    return f"require('fs').appendFileSync({str(repo.path.parent / 'runs')!r}, '{name}\\n');"


def claimed_with(repo, files, **gate):
    repo.commit(files)
    repo.ok("init", "--force", "--preset", "minimal")
    if gate:
        repo.configure(gate=gate)
    repo.ok("task", "add", "Cap")
    repo.ok("claim", "T1")
