"""`relay eject` undoes `relay onboard`."""

import pytest


@pytest.mark.parametrize(
    "files",
    [
        {".prettierrc": "{}\n", "setup.py": ""},
        {
            ".prettierignore": "dist",
            "MANIFEST.in": "include a\r\n",
            "AGENTS.md": "# Rules\n\n## Start\n\n- Be kind.\n",
            "CLAUDE.md": "# Claude\n\nUse tabs.\n",
        },
        {".markdownlint.json": "{}\n", "TASKS.md": "# Ours", "LOG.md": "# Log\r\n"},
        {"AGENTS.md": "\n\nSpaced\n\n", "CLAUDE.md": "\r\n", "GEMINI.md": "No line end"},
    ],
)
def test_eject_leaves_the_project_as_it_was(repo, files):
    repo.commit(files)
    before = repo.contents()
    repo.ok("onboard")
    assert repo.dirty == []

    repo.ok("eject", "--all")

    assert repo.contents() == before
