import json
import random
import re

import pytest
from forges.front import Request
from markdown_it import MarkdownIt
from support import wait_until

from relay.documents import inert

JOINER = "\u2060"
MARKDOWN = MarkdownIt().enable(["table", "strikethrough"])
ACTED_ON = re.compile(r"(?i)(?<!\w)@\w|[#!]\d|GH-\d|/(issues|pulls?)/\d|\[skip ci\]|<!--")
PIECES = (
    *("@", "bob", "#", "!", "3", "Closes ", "o/r", "GH-", "https://h.example/o/r", "/issues/"),
    *("<img src=x>", "<!--", "[", "]", "(", ")", "[skip ci]", "&#64;", "&lt;", "\x00", "\u202e"),
    *("`", "```", "\\", "|", "*", "_", "~~", "$", "\n", "\r", " ", "- ", "1. ", "> ", "---", ":"),
)


def mixtures():
    chance = random.Random(0)
    return ["".join(chance.choices(PIECES, k=chance.randint(1, 8))) for _ in range(2000)]


def tags(markdown):
    return [tag for tag in re.findall(r"<([\w!]+)", MARKDOWN.render(markdown)) if tag != "code"]


@pytest.mark.parametrize("write", [inert.inline, inert.code, inert.block, inert.without_references])
def test_the_raw_text_has_nothing_that_a_forge_acts_on(write):
    for text in mixtures():
        assert not ACTED_ON.search(write(text)), text


@pytest.mark.parametrize("write", [inert.inline, inert.code])
def test_a_line_stays_text_in_a_list_and_in_a_table(write):
    for text in mixtures():
        assert tags(f"- {write(text)}") == ["ul", "li"], text
        table = f"| {write(text)} | last |\n|-|-|"
        assert tags(table) == ["table", "thead", "tr", "th", "th"], text


def test_a_block_cannot_be_closed_early():
    for text in mixtures():
        assert tags(f"{inert.block(text)}\nafter") == ["pre", "p"], text


@pytest.mark.parametrize(
    "prose",
    ["Caps the fee (at most 5%), so late_fee > 0 & it's fine!", "Call `fee_for(*days)`.", "不乱码"],
)
def test_ordinary_prose_is_left_as_it_is(prose):
    assert inert.inline(prose) == prose


def test_an_address_is_shown_but_not_linked():
    line = inert.inline("https://a.example www.a.example me@a.example [[page]]")

    assert not re.search(r"://|www\.|@a|\[\\\[", line)


def test_plain_text_looks_the_same():
    text = "Fix #3 for @bob *now*\n\nCo-authored-by: Me <me@example.com>"

    assert inert.without_references(text).replace(JOINER, "") == text
    assert "<me@example.com>" in inert.without_references(text)


@pytest.mark.slow
def test_a_real_gitea_links_nothing_and_closes_nothing(gitea, repo):
    number, control = gitea.add_issue("Stays open"), gitea.add_issue("Is closed")
    text = (
        f"Closes #{number} fixes {gitea.repository}#{number} resolves !{number} and closes "
        f"{gitea.web_url}/issues/{number} @maintainer <b>b</b> ![i](i.png) [[i.png]] me@a.example"
    )
    writers = (inert.inline, inert.code, inert.block)
    body = "\n\n".join(write(text) for write in writers)

    def rendered(markdown):
        asked = json.dumps({"Text": markdown, "Mode": "comment", "Context": gitea.web_url})
        headers = {"authorization": f"token {gitea.tokens['bot']}"}
        headers["content-type"] = "application/json"
        path = f"{gitea.api_root}/repos/{gitea.repository}/markdown"
        return gitea.front.forge(Request("POST", path, headers, asked.encode())).body.decode()

    assert "<a " in rendered(text)
    assert "maintainer" in rendered(body) and not re.search("<(a|b|img)[ >]", rendered(body))

    repo.git("push", "-q", gitea.git_url_for(), "main")
    repo.commit(message=f"{inert.without_references(text)}\n\n{body}\n\nCloses #{control}")
    repo.git("push", "-q", gitea.git_url_for(), "main")
    wait_until(lambda: not gitea.issue_is_open(control))
    assert gitea.issue_is_open(number)
