"""Fuzzes the agent CLIs' stream readers. Needs atheris.

python -m tests.fuzz.fuzz_streams -max_total_time=180 CORPUS_FOLDER fixtures/agent-streams
"""

import sys

import atheris

with atheris.instrument_imports(include=["mco.providers"]):
    from mco.providers.agents.catalogue import NAMES, create
    from mco.providers.agents.json_view import View
    from tests.agents.streams import check_sound, read_stream

    for name in NAMES:
        create(name)


def read_everywhere(data):
    report = View.parse(data.rpartition(b"\n")[2]).value
    for name in NAMES:
        check_sound(read_stream(name, data, exit_code=len(data) % 256, report=report))


if __name__ == "__main__":
    atheris.Setup(sys.argv, read_everywhere)
    atheris.Fuzz()
