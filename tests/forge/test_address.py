"""A remote's URL says which forge to talk to, and where. Nothing here is contacted."""

import pytest

from relay.errors import Refused
from relay.forge import forge_at
from relay.forge.address import parse_remote
from relay.forge.github_api import api_urls


@pytest.mark.parametrize(
    ("url", "site"),
    [
        ("https://github.com/acme/shop.git", "https://github.com"),
        ("https://GitHub.com:443/acme/shop/", "https://github.com"),
        ("git@github.com:acme/shop.git", "https://github.com"),
        ("ssh://git@ssh.github.com:443/acme/shop.git", "https://github.com"),
        ("ssh://git@example.com:2222/acme/shop.git", "https://example.com"),
        ("example.com:/acme/shop", "https://example.com"),
        (
            "http://someone:PASSWORD@example.com:3000/git/acme/shop.git",
            "http://example.com:3000/git",
        ),
        ("http://[::1]:3000/acme/shop.git", "http://[::1]:3000"),
    ],
)
def test_a_url_names_a_site_and_a_repository(url, site):
    address = parse_remote(url)
    assert (address.site, address.repository) == (site, "acme/shop")


@pytest.mark.parametrize(
    ("host", "kind", "client"),
    [
        ("github.com", "", "GitHub"),
        ("acme.ghe.com", "", "GitHub"),
        ("github.example.com", "", "GitHub"),
        ("codeberg.org", "", "Gitea"),
        ("gitea.example.com", "", "Gitea"),
        ("forgejo.example.com", "", "Gitea"),
        ("github.example.com", "gitea", "Gitea"),
        ("example.com", "github", "GitHub"),
    ],
)
def test_the_manifest_or_else_the_host_tells_the_kind(host, kind, client):
    assert type(forge_at(f"git@{host}:acme/shop.git", kind)).__name__ == client


@pytest.mark.parametrize(
    ("url", "kind"),
    [
        ("https://someone:PASSWORD@example.com/acme/shop.git", ""),
        ("https://someone:PASSWORD@github.com/acme/shop.git", "gitlab"),
        ("https://someone:PASSWORD/x@github.com/acme/shop.git", ""),
        ("https://someone:12/PASSWORD@github.com/acme/shop.git", "github"),
        ("someone:PASSWORD@example.com:acme/shop.git", ""),
        ("https://github.com/shop", ""),
        ("/srv/github/acme/shop.git", "github"),
        ("../acme/shop", ""),
        ("file:///srv/acme/shop.git", "gitea"),
        ("C:/acme/shop.git", "gitea"),
        ("", ""),
    ],
)
def test_a_remote_on_no_known_forge_is_refused_without_its_password(url, kind):
    with pytest.raises(Refused) as raised:
        forge_at(url, kind)
    assert '"forge"' in raised.value.fix
    assert ".relay/manifest.json" in raised.value.fix
    assert "PASSWORD" not in raised.value.message + raised.value.fix


@pytest.mark.parametrize(
    ("host", "rest", "graphql"),
    [
        ("github.com", "api.github.com", "api.github.com/graphql"),
        ("acme.ghe.com", "api.acme.ghe.com", "api.acme.ghe.com/graphql"),
        ("example.com", "example.com/api/v3", "example.com/api/graphql"),
    ],
)
def test_github_s_api_is_where_each_edition_keeps_it(host, rest, graphql):
    address = parse_remote(f"git@{host}:acme/shop.git")
    assert api_urls(address) == (f"https://{rest}", f"https://{graphql}")
