"""Keeping only what one version of a text adds."""

import pytest

from relay.documents.added_lines import added_lines, with_added_lines

OLD = "# Shop\n\n<!-- Say what it is for -->\n\n## Criteria\n- Fees never exceed 500 cents\n"


@pytest.mark.parametrize(
    ("new", "kept"),
    [
        (OLD + "- New\n", OLD + "- New\n"),
        (OLD.replace("never", "rarely") + "- New\n", OLD + "- New\n"),
        (
            OLD.replace("<!-- Say what it is for -->", "Books."),
            OLD.replace("-->\n", "-->\nBooks.\n"),
        ),
        ("", OLD),
        (OLD.replace("\n", "\r\n"), OLD),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_deleted_and_rewritten_lines_stay(new, kept, newline):
    old = OLD.replace("\n", newline)
    assert with_added_lines(old, old, added_lines(old, new)) == kept.replace("\n", newline)


def test_the_lines_find_their_place_in_another_version():
    added = added_lines(OLD, OLD.replace("## Criteria\n", "## Criteria\n- New\n"))
    other = "Typed meanwhile\n" + OLD
    assert with_added_lines(other, OLD, added) == other.replace(
        "## Criteria\n", "## Criteria\n- New\n"
    )
