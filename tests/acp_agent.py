"""A stand-in for an agent that speaks the Agent Client Protocol. It follows a script, and asks first.

`python acp_agent.py SCRIPT.json` takes one list of steps for each prompt, and logs what it is sent.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(sys.argv[1])
OPTIONS = [
    {"optionId": kind, "kind": kind, "name": kind}
    for kind in os.environ.get(
        "OFFERS", "allow_always allow_once reject_always reject_once"
    ).split()
]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def receive():
    if not (line := sys.stdin.readline()):
        sys.exit()
    with SCRIPT.with_suffix(".log").open("a") as log:
        log.write(line)
    return json.loads(line)


def update(kind, /, **fields):
    params = {"sessionId": "s", "update": {"sessionUpdate": kind, **fields}}
    send(method="session/update", params=params)


def is_allowed(**call):
    call_id = os.urandom(4).hex()
    update("tool_call", toolCallId=call_id, title="A step", status="pending", **call)
    params = {"sessionId": "s", "toolCall": {"toolCallId": call_id}, "options": OPTIONS}
    send(id=call_id, method="session/request_permission", params=params)
    return receive()["result"]["outcome"].get("optionId") == "allow_once"


def take_turn(steps):
    """Return the answer to the prompt. Like real agents, it ends its turn at a refusal."""
    for kind, *values in steps:
        if kind == "answer":
            return values[0]
        if kind == "crash":
            subprocess.Popen(["sleep", "600"])  # It keeps the pipes open.
            sys.exit(3)
        if kind == "update":
            update(values[0], **values[1])
        elif kind == "write":
            if not is_allowed(kind="edit", locations=[{"path": values[0]}]):
                break
            Path(values[0]).write_text(values[1])
        elif is_allowed(kind="execute", rawInput={"command": values[0]}):
            subprocess.run(values[0], shell=True, stdin=subprocess.DEVNULL, stdout=sys.stderr)
        else:
            break
    return {"result": {"stopReason": "end_turn"}}


def main():
    script = json.loads(SCRIPT.read_text())
    turns, ways = iter(script["turns"]), script["ways_to_log_in"]
    is_logged_in = not ways
    while request := receive():
        answer = {"result": {}}
        if request["method"] == "initialize":
            methods = [{"id": way, "name": way} for way in ways]
            answer = {"result": {"protocolVersion": 1, "authMethods": methods}}
        elif request["method"] == "authenticate":
            is_logged_in = True
        elif not is_logged_in:
            answer = {"error": {"code": -32000, "message": "Authentication required"}}
        elif request["method"] == "session/new":
            answer = {"result": {"sessionId": "s"}}
        else:
            answer = take_turn(next(turns, []))
        send(id=request["id"], **answer)


main()
