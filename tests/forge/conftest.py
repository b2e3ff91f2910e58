import pytest

from relay.forge import forge_at


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("relay.forge.api.RETRY_PAUSES", (0, 0))


@pytest.fixture
def new_forge(site):
    """Makes a client that remembers nothing yet."""
    return lambda: forge_at(site.url, site.kind)


@pytest.fixture
def forge(new_forge):
    return new_forge()


@pytest.fixture
def push(site, repo):
    """Pushes a branch that is one commit ahead of `start`, and returns that commit."""
    repo.git("push", "-q", site.url, "main")
    site.settle()  # Gitea takes the repository for empty until a moment after its first push.

    def push(branch, files=None, start="main"):
        repo.git("checkout", "-q", "-B", branch, start)
        repo.commit(files or {f"{branch}.txt": f"{branch}\n"})
        repo.git("push", "-q", "--force", site.url, branch)
        return repo.head

    return push
