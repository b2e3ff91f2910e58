"""What the coding tools print, read from recordings of the real ones."""

import copy
import json
import random
import time
import tracemalloc
from datetime import datetime, timezone

import pytest
from support import SAMPLES

from relay.agents.readers import output_reader
from relay.agents.readers.reset_times import reset_time
from relay.agents.readers.transcripts import ClaudeTranscript, CodexTranscript, GeminiTranscript

TOOLS = ("claude", "codex", "gemini", "opencode")
LIMIT_WORDS = "You've hit your usage limit · resets 9am. API Error: 429 Too Many Requests"


def events(name):
    text = (SAMPLES / "clients" / f"{name}.jsonl").read_text("utf-8")
    return [json.loads(line) for line in text.splitlines()]


def encoded(stream):
    return "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in stream).encode()


def read(tool, stream, exit_code=0, stderr=""):
    reader = output_reader(tool)
    reader.feed(encoded(stream))
    return reader.finish(exit_code, stderr)


def claude_says(text, **message):
    content = [{"type": "text", "text": text}]
    return {"type": "assistant", "message": {"content": content, **message}}


@pytest.mark.parametrize(
    ("tool", "tokens", "cost", "last_words"),
    [
        ("claude", 12_500, 0.0504, "T001 is handed over."),
        ("codex", 10_500, None, "T001 is handed over."),
        ("gemini", 10_500, None, "T001 is handed over."),
        ("opencode", 204_300, 0.6165, "Stopping."),
    ],
)
def test_a_good_session_reads_the_same_in_pieces_of_any_size(tool, tokens, cost, last_words):
    stream = events(f"{tool}-stream-session")
    if tool == "opencode":
        stream = stream[:-3]  # The rest is the start of a second run.
    data, reader = encoded(stream).rstrip(), output_reader(tool)
    for start in range(0, len(data), 7):
        reader.feed(data[start : start + 7])
    account = reader.finish(0)

    assert account == read(tool, stream)
    assert (account.error, account.has_ended, account.last_words) == (None, True, last_words)
    assert (account.tokens, account.cost) == (tokens, pytest.approx(cost))
    assert account.session in data.decode()
    assert account.edited == ["/home/user/project/src/hello.py"]  # Not the edit that was refused.
    assert ("pytest -q", "finished") in [(call.text, call.outcome) for call in account.commands]
    assert not read(tool, stream[:-1], None).has_ended


@pytest.mark.parametrize(
    ("tool", "causes"),
    [
        ("claude", "limit limit login outage limit overflow other budget"),
        ("codex", "limit limit login outage limit overflow"),
        ("gemini", "limit limit login outage limit overflow"),
        ("opencode", "limit login outage limit overflow"),
    ],
)
def test_every_recorded_error_has_its_cause(tool, causes):
    found, reader = [], output_reader(tool)
    for event in events(f"{tool}-stream-errors"):
        reader.feed(encoded([event]))
        if reader.account.has_ended:
            account, reader = reader.finish(1), output_reader(tool)
            assert account.last_words == ""
            found.append(account.error.cause)
    assert found == causes.split()


@pytest.mark.parametrize("exit_code", [0, 1, None])
@pytest.mark.parametrize("tool", [*TOOLS, None])
def test_words_about_a_limit_are_no_limit(tool, exit_code):
    text = encoded(events(f"{tool or 'claude'}-stream-session")).decode()
    for said in ("T001 is handed over.", "Stopping.", "1 passed"):
        text = text.replace(said, LIMIT_WORDS)
    reader = output_reader(tool)
    reader.feed(text.encode())
    account = reader.finish(exit_code, LIMIT_WORDS)
    assert "usage limit" in account.last_words
    assert account.error is None


@pytest.mark.parametrize(
    ("tool", "retry", "cause"),
    [
        ("claude", events("claude-stream-errors")[2], "limit"),
        ("claude", events("claude-stream-errors")[5], "login"),
        ("claude", {"type": "system", "subtype": "api_retry", "error": "unknown"}, "outage"),
        ("codex", events("codex-stream-errors")[4], "login"),
        ("codex", {"type": "error", "message": "Reconnecting... 1/5 (stream closed)"}, "outage"),
    ],
)
def test_a_retry_is_an_error_only_if_nothing_came_after_it(tool, retry, cause):
    session = events(f"{tool}-stream-session")
    assert read(tool, [*session[:-2], retry], None).error.cause == cause
    assert read(tool, [retry, *session[:-1]], None).error is None
    assert read(tool, [*session[:-2], retry, *session[-2:]]).error is None


def test_claude_tells_when_its_limit_lifts_only_by_rejecting():
    def limit(status):
        info = {"status": status, "resetsAt": 1_800_000_000}
        return {"type": "rate_limit_event", "rate_limit_info": info}

    failure = events("claude-stream-errors")[:2]
    assert read("claude", [limit("rejected"), *failure], 1).error.resets_at == 1_800_000_000
    assert read("claude", [limit("allowed_warning"), *failure], 1).error.resets_at is None
    assert read("claude", [limit("rejected"), claude_says("On credit")], None).error is None


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the local zone cannot be set")
@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("You've hit your session limit · resets 9:10am (America/Chicago)", "2026-12-25 15:10"),
        ("You've hit your weekly limit · resets Jan 2 at 12am (UTC)", "2027-01-02 00:00"),
        ("You've hit your weekly limit · resets Mon 12:00am", "2026-12-27 22:00"),
        ("resets Friday at 9am (UTC)", "2027-01-01 09:00"),
        ("resets Fri 3pm (UTC)", "2026-12-25 15:00"),
        ("resets Sat, Jan 2 at 9am (UTC)", "2027-01-02 09:00"),
        ("resets 9am (Nowhere/Known)", None),
        ("or try again at 2:30 PM.", "2026-12-25 12:30"),
        ("or try again at 12:05 PM.", "2026-12-26 10:05"),
        ("or try again at 1:30 PM.", "2026-12-25 11:30"),
        ("or try again at Dec 31st, 2026 9:00 AM.", "2026-12-31 07:00"),
        ("or try again at Feb 31st, 2027 9:00 AM.", None),
        ("Your quota will reset after 3h5m0s.]", "2026-12-25 14:35"),
        ("try again in 2 days 4 hours", "2026-12-27 15:30"),
        ("Please wait and try again later.", None),
    ],
)
def test_reset_times(message, expected, monkeypatch):
    now = datetime(2026, 12, 25, 11, 30, 20, tzinfo=timezone.utc).timestamp()
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "EET-2")
        time.tzset()
        found = reset_time(message, now)
    time.tzset()
    assert (found and time.strftime("%Y-%m-%d %H:%M", time.gmtime(found))) == expected


def test_gemini_also_speaks_through_its_exit_code_and_stderr():
    vague = [{"type": "result", "status": "error", "error": {"message": "[API Error: No.]"}}]
    causes = [read("gemini", vague, code).error.cause for code in (173, 145, 244, 247, 1)]
    assert causes == ["limit", "login", "outage", "outage", "other"]
    assert read("gemini", [], 55, "Not a trusted folder").error.cause == "untrusted"
    limit = read("gemini", vague, 173, "  retryDelayMs: 600000,\n").error
    assert limit.resets_at == pytest.approx(time.time() + 600, abs=30)

    retry = "Attempt 2 failed with status 429. Retrying with backoff...\n"
    assert read("gemini", vague, None).error is None  # Its answer to being stopped.
    assert read("gemini", vague, None, retry).error.cause == "limit"
    assert read("gemini", events("gemini-stream-session")[:-1], None, retry).error is None


def test_claude_counts_each_message_once_until_the_totals_come():
    reader = output_reader("claude")
    for message_id, output in (("a", 1), ("b", 10), ("a", 5)):
        usage = {"input_tokens": 100, "cache_read_input_tokens": 1000, "output_tokens": output}
        reader.feed(encoded([claude_says("Hm", id=message_id, usage=usage)]))
    assert reader.account.tokens == 2215
    reader.feed(encoded(events("claude-stream-session")[-1:]))
    assert reader.account.tokens == 12_500


def test_a_plain_program_has_a_limit_only_by_its_exit_code():
    reader = output_reader(None)
    reader.feed(b"line \xff\n" * 100_000 + b"the end\n")
    account = reader.finish(75, "and why")
    assert account.error.cause == "limit"
    assert account.last_words.split()[-4:] == ["the", "end", "and", "why"]
    assert len(account.last_words) <= 8000


@pytest.mark.parametrize("tool", [*TOOLS, None])
def test_an_endless_line_takes_no_memory_and_the_next_is_read(tool):
    reader, piece = output_reader(tool), b"{" * 1_000_000
    tracemalloc.start()
    for _ in range(50):
        reader.feed(piece)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    reader.feed(b"\n" + encoded(events(f"{tool or 'codex'}-stream-session")))
    assert peak < 5_000_000
    assert reader.finish(0).last_words


def _places(value):
    """Each container and key within some JSON."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])


RECORDINGS = sorted((SAMPLES / "clients").glob("*-*.jsonl"))


@pytest.mark.parametrize("sample", RECORDINGS, ids=lambda path: path.stem)
def test_no_shape_of_event_raises(sample):
    tool, kind, _ = sample.stem.split("-", 2)
    transcripts = {"claude": ClaudeTranscript, "codex": CodexTranscript, "gemini": GeminiTranscript}
    reader = transcripts[tool](sample) if kind == "transcript" else output_reader(tool)
    reader.feed(b'\xff\xfe\n[1]\n{"a":\n{"a":' + b"[" * 100_000 + b'\n{"n":' + b"9" * 5000 + b"}\n")
    strange = [None, True, -1, 10**400, float("nan"), "", "\ud800\0", [], [[]], [{}], {"a": {}}]
    chance = random.Random(0)
    for original in events(sample.stem):
        event = copy.deepcopy(original)
        for container, key in list(_places(event)):
            kept = container[key]
            for container[key] in chance.sample(strange, 4):
                reader.feed(json.dumps(event).encode() + b"\n")
            container[key] = kept
    assert len(repr(reader.finish(1))) < 20_000


def test_claudes_output_tokens_are_counted_while_it_works():
    early = claude_says("Hi", id="m1", usage={"input_tokens": 1000, "output_tokens": 1})
    delta = {"type": "message_delta", "usage": {"output_tokens": 777}}
    late = {"type": "stream_event", "event": delta, "api_message_id": "m1"}
    assert read("claude", [early, late, early], exit_code=None).tokens == 1777


def test_opencodes_limit_is_read_from_its_log_until_the_model_answers():
    line = (
        'timestamp=2026-01-31T09:00:00Z level=ERROR message="stream error" small={} agent=build '
        'error.error="AI_APICallError: The usage limit has been reached"\n'
    )
    reader = output_reader("opencode")
    reader.feed_errors(line.format("true").encode())
    assert not reader.account.is_stalled
    for byte in line.format("false").encode():
        reader.feed_errors(bytes([byte]))
    assert reader.account.is_stalled
    assert copy.deepcopy(reader).finish(None).error.cause == "limit"
    reader.feed(encoded([{"type": "step_start"}]))
    assert not reader.account.is_stalled and reader.finish(None).error is None


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("You hit your spend cap set in your workspace.", "limit"),
        ("To use Codex with your ChatGPT plan, upgrade to Plus", "unserved"),
        ("You've hit your usage limit. Upgrade to Plus to continue.", "limit"),
        ("The 'gpt-9' model is not supported when using Codex with a ChatGPT account.", "unserved"),
        ("Input is too long for requested model", "overflow"),
        ("The model is not available, as the server is overloaded (status 503)", "outage"),
    ],
)
def test_an_error_is_told_by_its_wording(message, cause):
    failed = {"type": "turn.failed", "error": {"message": message}}
    assert read("codex", [failed], 1).error.cause == cause


@pytest.mark.parametrize(
    ("label", "cause"), [("model_not_found", "unserved"), ("oauth_org_not_allowed", "login")]
)
def test_claude_labels_what_no_wait_will_mend(label, cause):
    event = {"type": "assistant", "error": label, "message": {"content": "No."}}
    assert read("claude", [event], 1).error.cause == cause


@pytest.mark.parametrize("exit_code", [1, 41])
def test_gemini_that_no_longer_serves_an_account_says_so_on_stderr(exit_code):
    reader = output_reader("gemini")
    stderr = "Error authenticating: IneligibleTierError: This client is no longer supported for"
    assert reader.finish(exit_code, stderr).error.cause == "unserved"


def acp_update(kind, /, **fields):
    return {"method": "session/update", "params": {"update": {"sessionUpdate": kind, **fields}}}


def test_an_acp_agents_calls_arrive_in_parts():
    failure = [{"type": "content", "content": {"type": "text", "text": "1 failed"}}]
    account = read(
        "acp",
        [
            acp_update("tool_call", toolCallId="1", title="write", kind="edit", rawInput={}),
            acp_update("tool_call_update", toolCallId="1", locations=[{"path": "a.py"}]),
            acp_update("tool_call_update", toolCallId="1", status="completed", title="a.py"),
            acp_update("tool_call", toolCallId="2", title="bash", kind="execute", status="pending"),
            acp_update("tool_call_update", toolCallId="2", rawInput={"command": "pytest"}),
            acp_update("tool_call_update", toolCallId="2", status="failed", content=failure),
            acp_update("agent_message_chunk", content={"text": "Half "}),
            acp_update("agent_message_chunk", content={"text": "done."}),
            {"result": {"stopReason": "end_turn", "usage": {"totalTokens": 100}}},
            {"result": {"stopReason": "end_turn", "usage": {"totalTokens": 250}}},
        ],
    )
    assert (account.edited, account.last_words, account.tokens) == (["a.py"], "Half done.", 250)
    assert [(call.text, call.output) for call in account.commands] == [("pytest", "1 failed")]
    assert account.has_ended and account.error is None


@pytest.mark.parametrize(("agent", "cause"), [("Copilot", "limit"), ("Other", None)])
def test_only_copilot_is_known_to_send_its_errors_as_text(agent, cause):
    events = [
        {"result": {"agentInfo": {"name": agent}}},
        acp_update("tool_call", toolCallId="1", title="ls", kind="execute"),
        acp_update(
            "agent_message_chunk", content={"text": "Error: 429 The usage limit is reached"}
        ),
        {"result": {"stopReason": "end_turn"}},
    ]
    error = read("acp", events).error
    assert (error and error.cause) == cause


def test_acps_code_for_a_login_means_that_only_before_the_session():
    error = {"error": {"code": -32000, "message": "No"}}
    assert read("acp", [error], 1).error.cause == "login"
    assert read("acp", [{"result": {"sessionId": "s"}}, error], 1).error.cause == "other"
