"""Read the manual's pages, so that tests can run what they show."""

import re

from support import CHECKOUT


def page(name):
    return (CHECKOUT / name).read_text("utf-8")


def blocks(text, language):
    """Return the contents of a text's code blocks in one language."""
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def assert_shows(printed, shown):
    """Check that the lines which a page shows were printed, in that order. `…` is any text."""
    position = 0
    for line in shown.splitlines():
        pattern = ".*?".join(map(re.escape, line.split("…")))
        found = re.compile(pattern).search(printed, position)
        assert found, f"The page shows:\n{line}\nbut this was printed:\n{printed}"
        position = found.end()
