"""An ACP agent that follows a script, as a real process. It writes the wire format itself, with no library."""

import json
import sys


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(kind, /, **fields):
    send(method="session/update", params={"sessionId": "s", "update": {"sessionUpdate": kind, **fields}})


def say(text):
    update("agent_message_chunk", content={"type": "text", "text": text if isinstance(text, str) else json.dumps(text)})


def ask(method, **params):
    """The result of a request to the client, or the message of its error."""
    send(id="asked", method=method, params={"sessionId": "s", **params})
    reply = json.loads(input())
    return reply["error"]["message"] if "error" in reply else reply["result"]


def may(kind, *paths, title="A tool"):
    options = [{"optionId": name, "name": name, "kind": name} for name in ("allow_always", "allow_once", "reject_once")]
    update("tool_call", toolCallId="t", title=title, kind=kind, locations=[{"path": path} for path in paths])
    return ask("session/request_permission", toolCall={"toolCallId": "t"}, options=options)["outcome"]["optionId"]


# The argument maps each method to Python, which may replace `reply` and read what was `seen` so far.
script, seen = json.loads(sys.argv[1]), {}
results = {"initialize": {"protocolVersion": 1}, "session/new": {"sessionId": "s"}}
print("A banner that is not JSON", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        seen[request["method"]] = request["params"]
        reply = {"result": results.get(request["method"], {"stopReason": "end_turn"})}
        exec(script.get(request["method"], ""))
        send(id=request["id"], **reply)
        exec(script.get(f"after {request['method']}", ""))
