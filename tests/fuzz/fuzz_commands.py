"""Fuzzes comments, on their way in and out: python tests/fuzz/fuzz_commands.py -max_total_time=180"""

import sys

import atheris

with atheris.instrument_imports(include=["mco.pull_request.command_text", "mco.report.text", "markdown_it"]):
    from mco.pull_request.command_text import MAX_COMMANDS, parse_commands
    from mco.pull_request.markers import kind_of
    from mco.report.text import prose

PIECES = [
    "/mco ",
    "ask ",
    "review",
    "\n",
    "\r",
    "> ",
    "```",
    "`",
    "    ",
    "- ",
    "<!-- mco:state v1 AA -->",
    "::",
    "##[",
]


def check(data):
    source = atheris.FuzzedDataProvider(data)
    body = "".join(
        source.PickValueInList(PIECES) + source.ConsumeUnicode(source.ConsumeIntInRange(0, 3)) for _ in range(12)
    )
    assert len(parse_commands(body)) <= MAX_COMMANDS
    assert not parse_commands("".join(f"> {line}\n" for line in body.splitlines()))
    shown = prose(body)
    assert kind_of(shown) is None
    assert "##[" not in shown
    assert not any(line.strip().startswith("::") for line in shown.splitlines())
    shown.encode()


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
