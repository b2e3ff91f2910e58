"""The wording of relay's commits."""

import pytest

from relay.documents.commit_message import CommitMessage


@pytest.mark.parametrize(
    ("summary", "header"),
    [
        ("Add the importer.", "chore: add the importer"),
        ("feat(api)!: Drop v1", "feat(api)!: drop v1"),
        ("README: mend a link", "chore: `README`: mend a link"),
        ("Parser: read " + "more " * 20, "chore: parser: read more more more more…"),
    ],
)
def test_a_conventional_subject_keeps_the_authors_type_and_names(summary, header):
    message = CommitMessage(words=summary, trailers={"Gate": "passed"}).conventional(42)

    assert message.startswith(f"{header}\n\n")
    assert message.endswith("\n\nRelay-Gate: passed\n")
    assert message.count("more") >= summary.count("more")
