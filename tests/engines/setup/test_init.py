import json
import re

import pytest
from support import TOKEN, Folder, need


@pytest.mark.parametrize("preset", ["python", "node", "minimal"])
def test_a_preset_is_green_from_its_first_commit(folder, preset):
    need("node")
    folder.ok("init", "--preset", preset)

    assert folder.dirty == []
    assert folder.git("rev-list", "--count", "HEAD") == "1"
    report = json.loads(folder.run("./verify", "--gate", "--json").out)
    assert {check["result"] for check in report["checks"]} <= {"pass", "skip"}
    assert "no tests" in report["gate"]["receipt"]


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize("preset", ["python", "node", "minimal"])
def test_no_file_of_a_new_project_repeats_another(folder, preset, lang):
    folder.ok("init", "--preset", preset, "--lang", lang)

    texts = {name: folder.read(name) for name in folder.git("ls-files").split()}
    assert len(set(texts.values())) == len(texts)
    # One page tells people what to run, and the other tells agents.
    for_people, for_agents = (
        set(re.findall(r"`relay (\w+)", texts[name])) for name in ("START.md", "AGENTS.md")
    )
    assert not for_people & {"session", "claim", "note", "land"}
    assert "review" in for_people - for_agents
    assert "<!--" not in texts["SPEC.md"]


FIRST_WORK = {
    "python": {
        "src/shop/fees.py": "def fee(days):\n    return days * 20\n",
        "tests/test_fee.py": (
            "from shop.fees import fee\n\n\ndef test_fee():\n    assert fee(3) == 60\n"
        ),
    },
    "node": {
        "src/fees.js": "export const fee = (days) => days * 20;\n",
        "tests/fee.test.js": (
            'import assert from "node:assert";\nimport test from "node:test";\n'
            'import { fee } from "../src/fees.js";\ntest("fee", () => assert.equal(fee(3), 60));\n'
        ),
    },
}


@pytest.mark.slow
@pytest.mark.parametrize("preset", FIRST_WORK)
def test_after_its_first_task_a_project_has_only_that_code_and_that_test(folder, preset):
    need("node")
    source, test = FIRST_WORK[preset]
    folder.ok("init", "--preset", preset)
    folder.ok("task", "add", "Charge a fee", "--acceptance", f"test:{test}")
    folder.ok("claim")
    folder.write(FIRST_WORK[preset])

    folder.finish()

    assert re.search(r"Gate: 1 passed.*proof proved", folder.read("LOG.md"))
    files = folder.git("ls-files", "src", "tests").split()
    assert [name for name in files if re.search(r"def |=>", folder.read(name))] == [source, test]


def test_chinese_files_and_phase_folders(folder):
    folder.ok("init", "--preset", "minimal", "--lang", "zh", "--docs")
    folder.ok("task", "add", "导出", "--acceptance", "不乱码")

    assert "## 待办\n- [ ] T001 导出\n  验收: 不乱码\n" in folder.read("TASKS.md")
    assert sorted(path.name[3:] for path in (folder / "docs").iterdir()) == sorted(
        ["sow", "prd", "ard", "test", "delivery"]
    )
    folder.ok("verify")


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_generated_instructions_are_short_and_imported(folder, lang):
    folder.ok("init", "--preset", "minimal", "--lang", lang, "--name", "TODO 应用" * 30)

    generated = folder.read("AGENTS.md").partition("<!-- relay:user-rules-start")[0]
    assert len(generated.encode()) <= 2500
    assert "\n@AGENTS.md\n" in folder.read("CLAUDE.md")
    assert "\n@AGENTS.md\n" in folder.read("GEMINI.md")


@pytest.mark.parametrize("name", ["TODO", "3d {{ x }}", "商店", "class"])
def test_any_name_gives_a_working_python_project(folder, name):
    folder.ok("init", "--name", name)
    (package,) = (folder / "src").iterdir()
    folder.commit({"tests/test_it.py": f"def test_it():\n    import {package.name}\n"})

    assert "1 passed" in folder.ok("verify", "--gate")
    assert folder.read("SPEC.md").startswith(f"# {name}\n")


@pytest.mark.parametrize("work", ["START.md", "main.py"])
def test_a_folder_with_work_is_refused(folder, work):
    folder.write({work: "mine"})

    assert "relay onboard" in folder.fails("init")
    assert folder.contents() == {work: b"mine"}


def test_inside_another_repository_it_says_that_it_is_joining(repo):
    assert f"joining the git repository at {repo.path}" in repo.ok("init", "part")
    assert "part/TASKS.md" in repo.committed()

    head = repo.head
    repo.git("init", "-q", "own")
    assert "joining" not in repo.ok("init", "own")
    assert repo.head == head


def test_force_replaces_nothing(folder):
    folder.write({"README.md": "mine", "START.md": "also mine"})

    folder.ok("init", "--force")

    assert (folder.read("README.md"), folder.read("START.md")) == ("mine", "also mine")


def test_any_folder_is_a_preset_but_its_secrets_stay_behind(folder, tmp_path):
    Folder(tmp_path / "preset").write(
        {
            "web/index.html.j2": "<h1>{{ name }}</h1>",
            "logo.png": b"\x89PNG\0\xff",
            ".gitignore": "out/",
            "AGENTS.md": "Use tabs.\n",
            ".env": "A=1",
            "config.js": f"const key = '{TOKEN}'",
        }
    )

    said = folder.ok("init", "--preset", tmp_path / "preset")

    assert folder.read("web/index.html") == "<h1>shop</h1>"
    assert (folder / "logo.png").read_bytes() == b"\x89PNG\0\xff"
    assert folder.read(".gitignore").startswith("out/\n")
    assert "Use tabs.\n" in folder.read("AGENTS.md")
    assert not {".env", "config.js"} & folder.contents().keys()
    assert "config.js looks like a secret" in said
    assert folder.dirty == []
    folder.ok("verify")


def test_an_unknown_preset_lists_the_known(folder):
    assert "minimal, node, python" in folder.fails("init", "--preset", "cobol")


def test_with_no_identity_the_files_stay_and_onboard_commits_them(folder, monkeypatch, tmp_path):
    (tmp_path / "anonymous").write_text("[user]\nuseConfigOnly = true\n")
    with monkeypatch.context() as patch:
        patch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "anonymous"))
        result = folder.json("init", "--preset", "minimal")

    assert result["status"] == "uncommitted"
    assert "user.email" in result["fix"]
    folder.ok("onboard")
    assert {"verify", "TASKS.md", ".relay/manifest.json"} <= folder.committed()


@pytest.mark.parametrize("inside_a_repository", [False, True])
def test_an_init_that_could_not_commit_can_be_repeated(
    repo, monkeypatch, tmp_path, inside_a_repository
):
    new = Folder((repo.path if inside_a_repository else tmp_path) / "new")
    (tmp_path / "anonymous").write_text("[user]\nuseConfigOnly = true\n")
    with monkeypatch.context() as patch:
        patch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "anonymous"))
        assert "repeat this" in repo.fails("init", new.path)

    repo.ok("init", new.path)

    assert new.dirty == []
    assert "pyproject.toml" in new.git("ls-files")
    assert "already holds work" in repo.fails("init", new.path)


def test_verify_without_relay_says_how_to_install_it(project):
    project.configure(installFrom="git+https://example.com/relay.git")

    ran = project.run("./verify", check=False, env={"PATH": "/usr/bin:/bin"})

    assert ran.code == 2
    assert 'pip install "git+https://example.com/relay.git"' in ran.err


def test_onboard_commits_what_a_failed_init_wrote_and_nothing_else(folder, monkeypatch, tmp_path):
    preset = Folder(tmp_path / "preset")
    preset.write({"src/run": "#!/bin/sh\n", "src/edited": "", ".gitignore": "out/\n"})
    (tmp_path / "anonymous").write_text("[user]\nuseConfigOnly = true\n")
    with monkeypatch.context() as patch:
        patch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "anonymous"))
        folder.fails("init", "--preset", preset.path, "--docs")
    folder.write({"src/edited": "mine", "src/new": "mine"})

    folder.ok("onboard")

    assert folder.dirty == ["?? src/edited", "?? src/new"]
