"""An agent that follows a script, as a real process. `tests.support.agents` writes the script."""

import json
import os
import sys
import time

folder = sys.argv[1]
prompt = sys.stdin.read()
with open(f"{folder}/script.json") as file:  # noqa: PTH123 - pathlib would double this program's start-up
    steps = json.load(file)
with open(f"{folder}/calls.jsonl", "a+") as log:  # noqa: PTH123
    log.seek(0)
    earlier_calls = len(log.readlines())
    log.write(json.dumps({"prompt": prompt, "cwd": os.getcwd(), "env": dict(os.environ), "pid": os.getpid()}) + "\n")  # noqa: PTH109

matching = [step for step in steps if step["when"] and step["when"] in prompt]
in_turn = [step for step in steps if not step["when"]]
step = matching[0] if matching else in_turn[min(earlier_calls, len(in_turn) - 1)]
time.sleep(step["sleep"])
exec(step["code"])
sys.stdout.write(step["text"])
sys.stderr.write(step["stderr"])
sys.exit(step["exit_code"])
