"""Record a decision."""

from dataclasses import dataclass

from relay.documents.decisions import Decision, Decisions
from relay.engines import arguments
from relay.engines.result import Result
from relay.errors import RelayError
from relay.state.edit import editing
from relay.state.known_secrets import require_no_known_secret
from relay.state.project import Root, open_project


@dataclass(frozen=True)
class Decided(Result):
    """The new decision's title, and that of the one which it supersedes, if any."""

    title: str
    superseded: str = ""


def decide(
    root: Root, title: str, *, why: str = "", rejected: str = "", supersedes: str = ""
) -> Decided:
    """Record a decision in DECISIONS.md.

    `supersedes` is the title of a current decision, or words that only its title has.
    """
    title = arguments.text("The title", title, required=True)
    why = arguments.text("--why", why)
    rejected = arguments.text("--rejected", rejected)
    superseded_title = ""
    with editing(open_project(root)) as edit:
        require_no_known_secret(edit, "The decision", title, why, rejected)
        decisions = edit.decisions
        language = decisions.language
        if supersedes:
            old = _find(decisions, supersedes)
            superseded_title = old.title
            decisions = decisions.replace_all([(old, old.superseded(language).block)])
        edit.save(decisions.add([Decision.new(title, why, rejected, language)]))
    return Decided(title=title, superseded=superseded_title)


def _find(decisions: Decisions, words: str) -> Decision:
    wanted = words.strip().lower()
    current = [decision for decision in decisions if decision.is_current]
    matching = []
    for decision in current:
        if decision.title.lower() == wanted:
            return decision
        if wanted in f"{decision.date} — {decision.title}".lower():
            matching.append(decision)
    if len(matching) == 1:
        return matching[0]
    how_many = "Several" if matching else "No"
    suggestions = (matching or current)[:5]
    titles = "; ".join(decision.headline[:60] for decision in suggestions) or "there are none"
    raise RelayError(
        f"{how_many} current decisions match {words[:80]!r}.",
        f"Give --supersedes one decision's title ({titles}).",
    )
