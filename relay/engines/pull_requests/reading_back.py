"""What people have done with a task's pull request, and what follows for the task."""

from relay.engines.pull_requests.base_branch import is_closed_on_the_remote
from relay.engines.saved_work.on_the_remote import begun_afresh, fallen_under, sent_back
from relay.forge.base import Forge, PullRequest, Review
from relay.state import remote, shared_work
from relay.state.known_secrets import without_secrets
from relay.state.project import Project
from relay.state.run_records import SharedWork
from relay.wording import first_few

_LONGEST_FEEDBACK = 30_000


def current_request(main: Project, forge: Forge, work: SharedWork) -> PullRequest | None:
    """Return the pull request of a task's branch, also if a crash kept it from being recorded."""
    for request in forge.pull_requests(work.branch):
        is_this_works = work.number == request.number or work.head == request.head
        # A forge may close a pull request by itself, when the branch that it was for is deleted.
        has_lost_its_base = (
            request.state == "closed"
            and request.proposal.base != work.base
            and not remote.branch_tip(main, request.proposal.base)
        )
        if request.state == "open" or (
            is_this_works and request.number > work.last_number and not has_lost_its_base
        ):
            return request
    return None


def after_a_reopening(main: Project, forge: Forge, work: SharedWork) -> SharedWork:
    """Undo what a closing did to work that no agent has begun anew, if that is closed no more.

    The pull request that was closed is its own, or one that it was built on.
    """
    if (before := shared_work.from_fields(work.before_closing)) is None:
        return work
    fell_with_another = bool(work.branch) or before.outcome == "merged"
    if fell_with_another and fallen_under(main, before):
        return work
    request = current_request(main, forge, before)
    if request is None or request.state == "closed":
        return work
    # Its pull request may have been made a draft meanwhile.
    return before._replace(turn=shared_work.new_turn(), described_as="")


def after_people(
    main: Project, forge: Forge, task: str, work: SharedWork, request: PullRequest | None
) -> SharedWork:
    """Return a task's shared work as it is after all that has happened to its pull request."""
    if request:
        work = work._replace(number=request.number, url=request.url)
        if request.state == "merged":
            return _merged(main, task, work, request)
        if request.state == "closed":
            return _closed(main, forge, work, request)
        work = _reviewed(main, forge, work, request)
    if work.is_offered and (fallen := fallen_under(main, work)):
        why = f"it was built on work of {first_few(fallen)} that no longer stands"
        return sent_back(work, why)._replace(before_closing=shared_work.as_fields(work))
    return work


def _merged(main: Project, task: str, work: SharedWork, request: PullRequest) -> SharedWork:
    """Work that was merged into another task's pull request shares the fate of that."""
    entry = main.at(work.head).finishing_entries.get(task)
    work = work._replace(outcome="merged", reason="", handoff=entry.handoff_id if entry else "")
    base_tip = remote.branch_tip(main, work.base)
    is_in_the_base = main.require_repo().contains(base_tip, request.merged_as)
    if is_in_the_base and not is_closed_on_the_remote(main, work.base, task):
        reason = (
            f"{request.url} was merged, but {work.base} does not have the task as done, as "
            "after a revert. Say what to do differently, or drop the task."
        )
        return begun_afresh(work, reason, rejected="")._replace(outcome="blocked")
    if request.proposal.base == work.base or not work.built_on:
        return work
    shared = shared_work.all_shared_work(main)
    into = (one for one in work.built_on if shared.get(one, work).branch == request.proposal.base)
    parent = work.merged_into or next(into, list(work.built_on)[-1])
    if is_closed_on_the_remote(main, work.base, task):
        return work._replace(merged_into=parent)
    if is_closed_on_the_remote(main, work.base, parent):
        # That was merged first, so its branch now leads nowhere.
        work = work._replace(outcome="finished", merged_into="", described_as="")
        return work._replace(number=0, url="", last_number=request.number)
    if parent in shared and not shared[parent].branch:
        reason = f"it was merged into the pull request of {parent}, which was rejected"
        rejected = shared_work.task_of(shared[parent])
        why = rejected.field("rejected") if rejected else ""
        fresh = begun_afresh(work, reason, rejected=f"It was rejected along with {parent}: {why}")
        return fresh._replace(before_closing=shared_work.as_fields(work))
    return work._replace(merged_into=parent)


def _closed(main: Project, forge: Forge, work: SharedWork, request: PullRequest) -> SharedWork:
    said = (one for one in reversed(forge.comments(request)) if forge.may_write(one.author))
    why = next((one.text for one in said), "") or "Its pull request was closed with no comment."
    fresh = begun_afresh(work, f"{request.url} was closed", rejected=_fit_to_store(main, why))
    return fresh._replace(before_closing=shared_work.as_fields(work))


def _reviewed(main: Project, forge: Forge, work: SharedWork, request: PullRequest) -> SharedWork:
    new = [
        review
        for review in forge.reviews(request)
        if review.id not in work.reviews_read and forge.may_write(review.author)
    ]
    work = work._replace(reviews_read=(*work.reviews_read, *(review.id for review in new)))
    wanted: list[Review] = []
    for review in new:
        if review.verdict == "approved":  # Its author no longer wants what they asked before.
            wanted = [earlier for earlier in wanted if earlier.author != review.author]
        elif review.verdict == "changes requested" or review.text.strip() or review.comments:
            wanted.append(review)
    if not wanted:
        return work
    task = shared_work.task_of(work)
    unanswered = task.field("rejected") if task else ""
    words = _fit_to_store(main, "\n".join([unanswered, *map(_in_words, wanted)]))
    authors = first_few(list(dict.fromkeys(review.author for review in wanted)))
    return sent_back(work, f"{authors} asked for changes", rejected=words)


def _in_words(review: Review) -> str:
    lines = [f"{review.author} asked for changes to its pull request. {review.text}".strip()]
    for comment in review.comments:
        place = f"{comment.path}:{comment.line}" if comment.line else comment.path
        lines.append(f"At {place}: {comment.text}")
    return "\n".join(lines)


def _fit_to_store(main: Project, words: str) -> str:
    """Return a person's words with plain line ends, and less any secret that they quote."""
    words = without_secrets(main, words).replace("\0", "")
    words = "\n".join(line.rstrip() for line in words.strip().splitlines())
    if len(words) > _LONGEST_FEEDBACK:
        return f"{words[:_LONGEST_FEEDBACK]}\n[Cut here. The rest is on the pull request.]"
    return words
