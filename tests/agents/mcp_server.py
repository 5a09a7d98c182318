"""An MCP server with one tool, `lookup`, which answers with the variable LOOKUP_ANSWER."""

import json
import os
import sys

for line in sys.stdin:
    request = json.loads(line)
    results = {
        "initialize": {
            "protocolVersion": (request.get("params") or {}).get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "docs", "version": "1"},
        },
        "tools/list": {
            "tools": [{"name": "lookup", "description": "Look up", "inputSchema": {"type": "object", "properties": {}}}]
        },
        "tools/call": {"content": [{"type": "text", "text": os.environ["LOOKUP_ANSWER"]}]},
    }
    if "id" in request:
        result = results.get(request["method"])
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
