"""Put a pull request's title and text in the form that a forge keeps them in."""

import re

from relay.forge.base import Proposal

# Gitea's only mark of a draft. relay also uses it where GitHub offers no drafts.
_DRAFT_PREFIX = re.compile(r"(?:(?:WIP:|\[WIP\])\s*)+", re.IGNORECASE)
# With the prefix, this fits in the 255 bytes that Gitea keeps. GitHub allows more.
_TITLE_BYTES = 240


def split_draft_prefix(title: str) -> tuple[str, bool]:
    """Return a title without its draft prefix, and whether it had one."""
    prefix = _DRAFT_PREFIX.match(title)
    return (title[prefix.end() :], True) if prefix else (title, False)


def with_draft_prefix(proposal: Proposal) -> str:
    """Return a proposal's title, marked if it is a draft."""
    return f"WIP: {proposal.title}" if proposal.is_draft else proposal.title


def normalized(proposal: Proposal) -> Proposal:
    """Return a proposal as it will read back, so that two can be compared."""
    # A task's own title must not turn its pull request into a draft.
    title, _ = split_draft_prefix(" ".join(proposal.title.split()))
    if len(title.encode()) > _TITLE_BYTES:
        title = title.encode()[: _TITLE_BYTES - 3].decode(errors="ignore") + "…"
    return proposal._replace(title=title or "Untitled", body=plain_text(proposal.body))


def plain_text(text: str | None) -> str:
    """Return a text without the CRLF and the blank ending that forges and browsers change."""
    return (text or "").replace("\r\n", "\n").rstrip()
