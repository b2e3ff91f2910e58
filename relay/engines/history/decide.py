"""Record a decision."""

from dataclasses import dataclass

from relay.documents.decisions import Decision, Decisions
from relay.engines import arguments
from relay.engines.result import Result
from relay.errors import RelayError
from relay.state.edit import editing
from relay.state.project import Root, open_project


@dataclass(frozen=True)
class Decided(Result):
    title: str
    superseded: str = ""


def decide(
    root: Root, title: str, *, why: str = "", rejected: str = "", supersedes: str = ""
) -> Decided:
    """`supersedes` is the title of a current decision, or words that only its title has."""
    title = arguments.text("The title", title, required=True)
    why, rejected = arguments.text("--why", why), arguments.text("--rejected", rejected)
    with editing(open_project(root)) as edit:
        decisions, language = edit.decisions, edit.decisions.language
        old = _find(decisions, supersedes) if supersedes else None
        if old:
            decisions = decisions.replace_all([(old, old.superseded(language).block)])
        edit.save(decisions.add([Decision.new(title, why, rejected, language)]))
    return Decided(title, old.title if old else "")


def _find(decisions: Decisions, words: str) -> Decision:
    wanted = words.strip().lower()
    current = [decision for decision in decisions if decision.is_current]
    exact = [one for one in current if one.title.lower() == wanted]
    found = exact[:1] or [one for one in current if wanted in f"{one.date} — {one.title}".lower()]
    if len(found) == 1:
        return found[0]
    titles = "; ".join(one.headline[:60] for one in (found or current)[:5]) or "there are none"
    raise RelayError(
        f"{'Several' if found else 'No'} current decisions match {words[:80]!r}.",
        f"Give --supersedes one decision's title ({titles}).",
    )
