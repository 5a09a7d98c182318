"""Makes bubblewrap work on GitHub's hosted runners, which lack it and forbid the namespaces that it needs."""

import os
import shutil
import sys
from pathlib import Path

from mco.action import log
from mco.action.programs import run_setup
from mco.process.sandbox import sandbox_fault

_AS_ROOT = ("sudo", "--non-interactive")
_APT = (*_AS_ROOT, "apt-get", "--quiet", "--option", "DPkg::Lock::Timeout=120")
_INSTALL = (*_APT, "install", "--yes", "--no-install-recommends", "bubblewrap")
_ALLOW_NAMESPACES = (*_AS_ROOT, "sysctl", "--write", "kernel.apparmor_restrict_unprivileged_userns=0")


async def set_up_sandbox(folder: Path) -> None:
    """A hosted runner is thrown away after the job. Anyone's own machine is left as it is."""
    if os.environ.get("RUNNER_ENVIRONMENT") != "github-hosted" or sys.platform != "linux":
        return
    fault = None
    if not shutil.which("bwrap"):
        log.info("Installing bubblewrap")
        if await run_setup(_INSTALL, folder):  # the image's package lists may be stale
            fault = await run_setup([*_APT, "update"], folder) or await run_setup(_INSTALL, folder)
    if not fault and await sandbox_fault():
        fault = await run_setup(_ALLOW_NAMESPACES, folder)
    if fault:
        log.annotate("warning", f"The sandbox could not be set up: {fault}")
