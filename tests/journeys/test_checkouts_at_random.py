"""Agents write, delete and install at random in their worktrees. The user's files keep their bytes."""

import json
import os
import random

import pytest
from applications import ignored_files, python_application, python_feature, queue, writes
from scripted_agents import DONE, Night
from support import need, posix_only

pytestmark = [posix_only, pytest.mark.slow]

SEEDS = range(int(os.environ.get("RELAY_TESTS_SEEDS", "3")))
TASKS = ("one", "two", "three")
STEPS_OF_EACH = 8

# Each is given a file that the user has too.
ON_A_FILE = (
    "echo changed > {}",
    "echo more >> {}",
    "truncate -s 0 {}",
    "cp README.md {}",
    "sed -i.bak s/e/E/ {}",
    "rm -f {}",
    "mv {} moved.local",
    "rm -rf $(dirname {})/[a-m]*.*",
    "echo new > $(dirname {})/added.local",
)
ON_THE_WHOLE = (
    "pip install -e .",
    "pip install step",
    "pip install --force-reinstall old",
    "pip uninstall -y old",
    "python -m compileall -qf .venv/lib/*/site-packages/old.py",
    "uv pip install step",
    "uv sync",
    "uv run python -c pass",
    "uv venv --clear",
    'npm install "$PACKAGES/step.tgz"',
    "npm uninstall old",
    "npm ci",
    "rm -rf node_modules/*",
    "rm -rf .venv/",
    "git clean -fdxq",
    "find -L . -name index.js -delete",
)
ENDINGS = (DONE, DONE, "relay session end --blocked 'It needs a decision'", "exit 1")


def script_of(name, chance, paths):
    steps = []
    for _ in range(STEPS_OF_EACH):
        on_a_file = chance.choice(ON_A_FILE).format(chance.choice(paths))
        steps.append(chance.choice((on_a_file, chance.choice(ON_THE_WHOLE))))
    return "\n".join((*steps, writes(python_feature(name)), chance.choice(ENDINGS)))


@pytest.mark.parametrize("seed", SEEDS)
def test_every_ignored_file_of_the_main_checkout_keeps_its_bytes(repo, packages, monkeypatch, seed):
    need("npm", "uv")
    chance = random.Random(seed)
    python_application(repo, chance.choice(("pip", "uv")))
    repo.append(".gitignore", "node_modules/\n*.local\n*.bak\ndist/\n")
    repo.write({"package.json": json.dumps({"name": "shop"}), ".worktreeinclude": "*.local\n"})
    repo.shell('npm install "$PACKAGES/old.tgz"')
    own = {
        ".env": "HOST=mine\n",
        "src/.env": "A=1\n",
        "data.local": "rows",
        "dist/app.txt": "built",
    }
    repo.commit(own)
    for name in TASKS:
        queue(repo, name)
    # As for a user who starts the run with their environment active.
    monkeypatch.setenv("VIRTUAL_ENV", str(repo / ".venv"))
    monkeypatch.setenv("PATH", f"{repo / '.venv/bin'}{os.pathsep}{os.environ['PATH']}")
    before = ignored_files(repo)
    installed = [name for name, held in before.items() if "old" in name and isinstance(held, bytes)]
    paths = [*own, *installed, ".venv/pyvenv.cfg"]
    night = Night.beside(repo)
    scripts = [script_of(name, chance, paths) for name in TASKS]
    # By task, so that a seed gives each the same steps whichever job starts first.
    by_task = "".join(f"T00{n}) {script}\n;;\n" for n, script in enumerate(scripts, 1))

    agent = night.agent("a", f"case $RELAY_TASK in\n{by_task}esac")
    ran = repo.relay("run", agent, "--jobs=2", "--attempts=1", "--no-wait")

    assert len(set(night.starts("a"))) > 1, ran.text
    assert ignored_files(repo) == before, scripts
