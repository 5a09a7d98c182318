"""A real PostgreSQL server on loopback, which a test may stop and start."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

NOBODY = 65534


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Postgres:
    def __init__(self):
        self.programs = Path(os.environ.get("MCO_TEST_TOOLS", Path(__file__).parents[2] / ".tools")) / "conda/bin"
        assert (self.programs / "initdb").exists(), "These tests need PostgreSQL; .ci/run installs it."
        self.folder = Path(tempfile.mkdtemp(prefix="mco-postgres-"))  # pytest's own folder is closed to other users
        self.port = free_port()
        self.numbers = itertools.count(1)
        self.running = False
        self.user = {}
        if os.getuid() == 0:  # PostgreSQL refuses to run as root
            os.chown(self.folder, NOBODY, NOBODY)
            self.user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            self.programs = self.reachable(self.programs)

    def reachable(self, programs):
        """The installation, or a copy of it where it lies in a folder that only root may enter."""
        if all(folder.stat().st_mode & 0o001 for folder in programs.resolve().parents):
            return programs
        for name in ("bin", "lib", "share"):
            shutil.copytree(programs.parent / name, self.folder / "programs" / name, symlinks=True)
        return self.folder / "programs/bin"

    def __enter__(self):
        self.call("initdb", "--username=mco", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        if self.running:
            self.stop("immediate")  # a clean stop would sync files that are about to go
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -c max_connections=300"
        self.call("pg_ctl", "start", "--wait", "--timeout=200", "--log", self.folder / "log", "--options", options)
        self.running = True

    def stop(self, mode="fast"):
        self.call("pg_ctl", "stop", "--wait", "--timeout=200", f"--mode={mode}")
        self.running = False

    def new_database(self):
        name = f"mco{next(self.numbers)}"
        self.call("createdb", "--host=127.0.0.1", f"--port={self.port}", "--username=mco", name)
        return f"postgresql://mco@127.0.0.1:{self.port}/{name}"

    def call(self, program, *arguments):
        env = {"PGDATA": str(self.folder / "data"), "PATH": os.defpath}
        command = [self.programs / program, *arguments]
        done = subprocess.run(command, env=env, cwd=self.folder, capture_output=True, text=True, **self.user)
        assert done.returncode == 0, done.stdout + done.stderr
