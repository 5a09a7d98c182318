"""Reads and writes files for an agent. This happens in our process, outside any sandbox, so it trusts no path."""

import errno
import os
import stat
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

MAX_FILE_BYTES = 8 * 1024 * 1024


class AllowedFiles:
    def __init__(self, workspace: Path, allow_paths: Sequence[str]) -> None:
        self._root = workspace.resolve()
        self._allowed = [(self._root / path).resolve() for path in allow_paths]

    def allows(self, name: str, *, writing: bool) -> bool:
        try:
            self._parts(name, writing=writing)
        except OSError:
            return False
        return True

    def read(self, name: str, line: int | None, limit: int | None) -> str:
        with os.fdopen(self._open(name, writing=False), "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        _check_size(data)
        first = max((line or 1) - 1, 0)
        lines = data.splitlines(keepends=True)[first : None if limit is None else first + limit]
        return b"".join(lines).decode(errors="replace")

    def write(self, name: str, text: str) -> None:
        _check_size(data := text.encode(errors="replace"))
        with os.fdopen(self._open(name, writing=True), "wb") as file:
            file.truncate()
            file.write(data)

    def _parts(self, name: str, *, writing: bool) -> tuple[str, ...]:
        try:
            path = (self._root / name).resolve()
        except (ValueError, RuntimeError) as error:  # a NUL, or a loop of links
            raise OSError(errno.EINVAL, "it is not a usable path") from error
        if not path.is_relative_to(self._root) or not any(map(path.is_relative_to, self._allowed)):
            raise OSError(errno.EACCES, "it is outside the allowed paths")
        parts = path.relative_to(self._root).parts
        if writing and ".git" in map(str.lower, parts):  # a hook or a setting there would be run by git
            raise OSError(errno.EACCES, "git's own files may not be written")
        return parts

    def _open(self, name: str, *, writing: bool) -> int:
        """Folder by folder and through no link, since the agent could swap one in after the check."""
        *folders, last = self._parts(name, writing=writing) or (".",)
        with ExitStack() as stack:
            stack.callback(os.close, parent := os.open(self._root, os.O_DIRECTORY))
            for folder in folders:
                if writing:
                    with suppress(FileExistsError):
                        os.mkdir(folder, dir_fd=parent)
                stack.callback(os.close, parent := os.open(folder, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent))
            access = os.O_WRONLY | os.O_CREAT if writing else os.O_RDONLY
            descriptor = os.open(last, access | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666, dir_fd=parent)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise OSError(errno.EINVAL, "it is not a regular file")
        return descriptor


def _check_size(data: bytes) -> None:
    if len(data) > MAX_FILE_BYTES:
        raise OSError(errno.EFBIG, f"it is over {MAX_FILE_BYTES >> 20} MiB")
