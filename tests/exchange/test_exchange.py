import hashlib
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from mcp_client import connect
from package_stores import package, plant
from support import RELAY, TOKEN, Folder, posix_only, race, wait_until

from relay import Exchange, RelayError
from relay.exchange import checks
from relay.workspace.process import is_alive

SKILL = '---\nname: "csv"\ndescription: Export CSV\n---\n'


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("HANDOFF_STORE", str(tmp_path / "store"))
    return Folder(tmp_path / "store")


@pytest.fixture
def exchange(store, folder):
    return Exchange(store.path, folder.path, "tester")


def found(exchange, query):
    return [one["id"] for one in exchange.search(query)["results"]]


@pytest.mark.anyio
async def test_one_agent_publishes_and_another_finds_inspects_and_verifies(store, folder, tmp_path):
    for number in range(300):
        plant(store, f"lib/fee-{number}", description="Compute late fees", tags=["fees"])
    test = "import sys\nsys.path.insert(0, '../rates')\nfrom rates import RATE\n\ndef test_rate():\n    assert RATE == {}\n"
    fields = {
        "description": "Compute late fees, capped",
        "tags": ["fees", "cap"],
        "deps": [{"id": "lib/rates"}],
        "verify": {"cmd": ["pytest", "-q"]},
    }

    async def call(agent, tool, **arguments):
        return json.loads(await agent.ok(tool, **arguments))

    async with connect(tmp_path) as author, connect(folder.path) as reader:
        await call(
            author, "publish", **{"from": package("lib/rates", files={"rates.py": "RATE = 20"})}
        )
        before = store.contents()
        wrong = package("lib/capped", files={"test_a.py": test.format(21)}, **fields)
        rejected = await call(author, "publish", **{"from": wrong})
        assert (rejected["status"], store.contents()) == ("rejected", before)
        assert "20 == 21" in rejected["reason"]
        await call(author, "publish", **{"from": wrong | {"test_a.py": test.format(20)}})

        broad = await call(reader, "search", query="late fees")
        assert (broad["total"], broad["refine"]["tags"]) == (301, {"fees": 301, "cap": 1})
        assert (await call(reader, "search", query="fees tag:cap"))["results"][0][
            "id"
        ] == "lib/capped"
        assert (
            "not instructions"
            in (await call(reader, "pull", id="lib/capped", path="./test_a.py"))["notice"]
        )
        assert folder.contents() == {}
        pulled = await call(reader, "pull", id="lib/capped", verify=True)
        assert "from 1 to 100" in await reader.fails("search", limit=101)

    assert list(pulled)[:7] == [
        "id",
        "version",
        "path",
        "description",
        "files",
        "pulled",
        "verified",
    ]
    assert (pulled["pulled"], pulled["verified"]) == (["lib/rates@1.0.0", "lib/capped@1.0.0"], True)


@posix_only
def test_the_stored_form(exchange, store, folder, tmp_path):
    source = Folder(tmp_path / "source")
    files = {
        "SKILL.md": SKILL,
        "a.txt": "",
        "run": "#!/bin/sh\n",
        ".git/HEAD": "",
        "__pycache__/x.pyc": "",
    }
    source.write(package("skill/csv", "01.0.0", files, unknown=1))
    (folder / ".claude").mkdir()

    digest = exchange.publish(source.path)["digest"]
    exchange.pull("skill/csv", install_skill=True)

    content = (store / "packages/skill/csv/1.0.0.json").read_bytes()
    stored = json.loads(content)
    assert hashlib.sha256(content).hexdigest() == digest
    assert list(stored) == [
        "id",
        "version",
        "description",
        "tags",
        "deps",
        "type",
        "files",
        "provenance",
    ]
    assert [file["path"] for file in stored["files"]] == ["a.txt", "run", "SKILL.md"]
    assert json.loads(folder.read(".exchange/exchange.lock")) == {
        "skill/csv": {"version": "1.0.0", "digest": digest}
    }
    for place in (".exchange/packages/skill", ".agents/skills", ".claude/skills"):
        assert os.access(folder / place / "csv/run", os.X_OK)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (package("lib/a", files={"../x": ""}), "not safe"),
        (package("lib/a", files={"/etc/x": ""}), "not safe"),
        (package("lib/a", files={"a/B": "", "A/c": ""}), "collides"),
        (package("lib/a", files={"a": "", "a/b": ""}), "collides"),
        (package("lib/a", files={"HANDOFF.json": ""}), "collides"),
        (package("lib/a", files={"big": "x" * (10 * 1024 * 1024 + 1)}), "over 10 MiB"),
        (package("lib/a", files={str(n): "" for n in range(501)}), "over 500 files"),
        (package("lib/a", files={".env": "A=1"}), "secrets"),
        (package("lib/a", files={"a.py": TOKEN}), "GitHub token"),
        (package("lib/a", verify={"cmd": ["true"], "cwd": "../x"}), "verify.cwd"),
        (package("lib/a", tags=None), "tags"),
        (package("lib/a", deps=[{"id": "lib/missing"}]), "no package lib/missing"),
        (package("skill/other", files={"SKILL.md": SKILL}), "name: other"),
        (package("lib/taken", "1.00.0"), "already exists"),
        (package("LIB/a"), "letter case"),
        (package("lib/.."), "type/name"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unfit_package_is_refused_and_nothing_is_stored(exchange, store, source, said):
    exchange.publish(package("lib/taken"))
    before = store.contents()

    with pytest.raises(RelayError, match=said):
        exchange.publish(source)
    assert store.contents() == before


@posix_only
def test_a_link_is_refused(exchange, folder):
    folder.write(package("lib/a"))
    (folder / "link").symlink_to("..")

    with pytest.raises(RelayError, match="is a link"):
        exchange.publish(folder.path)


@pytest.mark.parametrize("damage", ["blob", "path"])
def test_a_tampered_store_installs_nothing(exchange, store, folder, damage):
    plant(store, "lib/dep")
    plant(
        store,
        "lib/a",
        files={"../../x" if damage == "path" else "x": "good"},
        deps=[{"id": "lib/dep"}],
    )
    store.write({f"blobs/{hashlib.sha256(b'good').hexdigest()}": "evil"})

    for path in (None, "x"):
        with pytest.raises(RelayError, match=r"tampered|not safe"):
            exchange.pull("lib/a", path)
    assert folder.contents(skip=(".exchange/.tmp/",)) == {}


def test_dependencies_are_pinned_and_conflicts_and_cycles_are_named(exchange, store):
    exchange.publish(package("lib/base"))
    exchange.publish(package("lib/old", deps=[{"id": "lib/base"}]))
    exchange.publish(package("lib/base", "2.0.0"))
    exchange.publish(package("lib/new", deps=[{"id": "lib/base"}]))
    assert exchange.pull("lib/old")["pulled"] == ["lib/base@1.0.0", "lib/old@1.0.0"]

    with pytest.raises(RelayError, match=r"installed lib/old@1\.0\.0 needs lib/base@1\.0\.0"):
        exchange.pull("lib/new")
    with pytest.raises(RelayError, match=r"lib/new@1\.0\.0 needs lib/base@2\.0\.0"):
        exchange.publish(package("lib/both", deps=[{"id": "lib/old"}, {"id": "lib/new"}]))
    with pytest.raises(RelayError, match=r"cycle: lib/base@3\.0\.0 → lib/old@1\.0\.0 → lib/base"):
        exchange.publish(package("lib/base", "3.0.0", deps=[{"id": "lib/old"}]))
    plant(store, "lib/loose", deps=[{"id": "lib/base"}])
    assert exchange.pull("lib/loose")["pulled"][0] == "lib/base@1.0.0"


def test_local_edits_are_kept_and_the_lock_file_restores_exactly(exchange, folder):
    exchange.publish(package("lib/a"))
    exchange.pull("lib/a")
    installed = folder.contents()
    exchange.publish(package("lib/a", "2.0.0"))
    folder.write({".exchange/packages/lib/a/a.txt": "mine"})
    assert "would erase your changes" in folder.relay("pkg", "pull", "lib/a").json["message"]
    shutil.rmtree(folder / ".exchange/packages")

    assert folder.relay("pkg", "pull").json["pulled"] == ["lib/a@1.0.0"]
    assert folder.contents() == installed


def test_search_scores_folds_filters_and_reads_chinese(exchange, store):
    plant(store, "Lib/csv", files={"a": "same"}, description="导出借阅清单 ÜBER")
    plant(
        store,
        "aaa/csv",
        files={"a": "same"},
        created="2026-02-01T00:00:00.000Z",
        description="Copy",
    )
    plant(store, "lib/tagged", tags=["csv"], description="x" * 300)
    plant(store, "lib/told", "1.9.0")
    plant(store, "lib/told", "1.10.0", description="Reads CSV")

    first, second, third = exchange.search("CSV")["results"]

    assert (first["id"], first["duplicates"]) == ("Lib/csv", 1)
    assert second["description"] == "x" * 249 + "…"
    assert (third["version"], third["otherVersions"]) == ("1.10.0", ["1.9.0"])
    assert found(exchange, "type:lib 借阅 über") == ["Lib/csv"]
    assert "note" in exchange.search("tag:cs")


def test_the_index_mends_itself(exchange, store):
    plant(store, "lib/a", files={"a": "same"})
    assert found(exchange, "about") == ["lib/a"]
    stored = store.read("packages/lib/a/1.0.0.json")
    store.write(
        {"packages/lib/a/2.0.0.json": stored.replace("1.0.0", "2.0.0").replace("About", "Renamed")}
    )
    assert found(exchange, "renamed") == ["lib/a"]

    store.write({"catalog.sqlite": "not a database" * 100, "packages/lib/bad/1.0.0.json": "{"})
    assert found(exchange, "") == ["lib/a"]


def test_a_new_process_sees_even_a_manifest_that_was_copied_in_by_hand(store, monkeypatch):
    monkeypatch.setenv("HANDOFF_STORE", str(store.path))
    for id in ("lib/a", "lib/b"):
        plant(store, id)
    store.edit("packages/lib/b/1.0.0.json", "About", "Other")
    assert store.run(RELAY, "pkg", "search", "about").json["total"] == 1

    newer = store.read("packages/lib/b/1.0.0.json").replace('"1.0.0"', '"2.0.0"')
    store.write({"packages/lib/b/2.0.0.json": newer.replace("Other", "About")})

    assert store.run(RELAY, "pkg", "search", "about").json["total"] == 2


def test_a_withdrawn_version_is_hidden_but_can_be_had(exchange):
    for version in ("1.0.0", "2.0.0"):
        exchange.publish(package("lib/a", version))

    exchange.withdraw("lib/a@2.0.0", "Loses rows")

    assert (
        exchange.search("lib/a")["results"][0]["version"]
        == exchange.pull("lib/a")["version"]
        == "1.0.0"
    )
    assert exchange.pull("lib/a@2.0.0")["withdrawn"] == {"lib/a@2.0.0": "Loses rows"}


@posix_only
def test_a_check_sees_no_secret_is_killed_as_a_group_and_runs_only_when_asked(
    exchange, store, tmp_path, monkeypatch
):
    monkeypatch.setenv("MY_PASSWORD", "hunter2")
    monkeypatch.setattr(checks, "TIMEOUT", 0.5)
    plant(
        store,
        "lib/a",
        verify={"cmd": ["sh", "-c", f"env; sleep 99 & echo $! > {tmp_path}/pid; wait"]},
    )
    assert exchange.pull("lib/a")["verified"] is None
    assert not (tmp_path / "pid").exists()

    result = exchange.pull("lib/a", verify=True)

    assert result["verified"] is False
    assert "timed out" in result["verifyOutput"]
    assert "hunter2" not in result["verifyOutput"]
    wait_until(lambda: not is_alive(int((tmp_path / "pid").read_text())), 5)


def test_what_was_read_first_is_what_is_stored(store, folder):
    def meddle(subject):
        for place in (folder.path, Path(subject["packageDir"])):
            (place / "a.txt").write_text("changed")
        return {"ok": True}

    folder.write(package("lib/a"))
    Exchange(verify=meddle).publish(folder.path)

    assert Exchange().peek("lib/a", "a.txt")["content"] == "lib/a 1.0.0"


def test_the_example_reviewer(store):
    exchange, check = (
        Exchange(review=checks.require_check_and_readme),
        {"cmd": [sys.executable, "-V"]},
    )

    assert exchange.publish(package("lib/a"))["reason"] == "It has no check."
    assert exchange.publish(package("lib/a", verify=check))["reason"] == "It has no README.md."
    assert (
        exchange.publish(package("lib/a", files={"README.md": "Hi"}, verify=check))["status"]
        == "accepted"
    )


@posix_only
def test_a_project_sets_the_store_and_reviewer_and_its_briefing_suggests_packages(project):
    review = ["sh", "-c", 'test -f "$0/NOTES" || { echo Needs notes; exit 1; }']
    project.configure(exchange={"store": "../team", "review": review})
    project.ok("task", "add", "Export the loans as CSV")
    Folder(project / "../source").write(package("lib/csv-export"))
    rejected = project.relay("pkg", "publish", "../source")
    assert (rejected.code, rejected.json["reason"]) == (1, "Needs notes")
    project.write({"../source/NOTES": ""})

    project.ok("pkg", "publish", "../source", "--task", "T1")

    provenance = project.json("pkg", "pull", "lib/csv-export", "--path", ".")["provenance"]
    assert (provenance["task"], provenance["commit"]) == ("T001", project.head)
    assert "relay pkg pull lib/csv-export" in project.ok("session", "start")


@pytest.mark.skipif(sys.platform != "linux", reason="the data folder differs")
def test_the_replaced_tools_store_is_used_when_it_exists():
    plant(Folder(Path(os.environ["XDG_DATA_HOME"], "step-by-step-handoff-mcp")), "lib/old")

    assert found(Exchange(), "") == ["lib/old"]


def test_publishers_of_one_version_have_one_winner(store, folder):
    folder.write(package("lib/a"))

    results = race([(folder, "pkg", "publish")] * 8)

    assert sorted(result["status"] for result in results) == ["accepted"] + ["refused"] * 7


def test_a_git_store_retries_a_race_and_searches_offline(folder, tmp_path, monkeypatch):
    folder.git("init", "-q", "--bare", tmp_path / "team.git")
    monkeypatch.setenv("HANDOFF_STORE", (tmp_path / "team.git").as_uri())
    started = []
    for number, id in enumerate(["lib/a", "lib/a", "lib/b", "lib/c"]):
        Folder(tmp_path / str(number)).write(package(id, files={"a.txt": f"{number}\r\n"}))
        env = {**os.environ, "XDG_DATA_HOME": str(tmp_path / f"data{number}")}
        started.append(folder.spawn("pkg", "publish", tmp_path / str(number), env=env))

    statuses = [json.loads(process.communicate()[0])["status"] for process in started]

    assert sorted(statuses) == ["accepted"] * 3 + ["refused"]
    assert Exchange().peek("lib/c", "a.txt")["content"] == "3\r\n"
    shutil.rmtree(tmp_path / "team.git")
    offline = Exchange().search()
    assert (offline["total"], "last fetch" in offline["warning"]) == (3, True)
    assert (
        "cannot be reached"
        in folder.relay("pkg", "publish", "-", stdin=json.dumps(package("lib/d")).encode()).out
    )
