"""Asks git for a diff that no setting or attribute can bend."""

from dataclasses import replace

from mco.change.git import Git
from mco.change.patch import parse_diff
from mco.change.snapshot import MAX_FILE_BYTES
from mco.model.change import FileChange

_SETTINGS = (
    *("-c", "diff.suppressBlankEmpty=false"),
    *("-c", "diff.autoRefreshIndex=true"),
    *("-c", "diff.relative=false"),
    *("-c", f"core.bigFileThreshold={MAX_FILE_BYTES}"),
)
_OPTIONS = (
    *("--raw", "--patch", "-z", "--find-renames", "--unified=3", "--inter-hunk-context=0"),
    *("--no-color", "--no-ext-diff", "--no-textconv", "--submodule=short", "--ignore-submodules=dirty"),
)
_PATHS_PER_CALL = 200


async def diff_commits(git: Git, base: str, head: str) -> tuple[FileChange, ...]:
    return await diff(git, base, head)


async def diff(git: Git, *compared: str) -> tuple[FileChange, ...]:
    """`compared` is what `git diff` takes: two commits, `--cached`, or nothing."""
    files = await _run(git, *compared, "--")
    hidden = await _hidden_by_attributes(git, [file for file in files if file.binary])
    revealed: dict[str, FileChange] = {}
    for start in range(0, len(hidden), _PATHS_PER_CALL):
        paths = [
            path for file in hidden[start : start + _PATHS_PER_CALL] for path in (file.path, file.old_path) if path
        ]
        revealed |= {file.path: file for file in await _run(git, "--text", *compared, "--", *paths) if _is_text(file)}
    return tuple(
        replace(file, hunks=revealed[file.path].hunks, binary=False) if file.path in revealed else file
        for file in files
    )


async def _run(git: Git, *arguments: str) -> tuple[FileChange, ...]:
    return parse_diff(await git.run(*_SETTINGS, "diff", *_OPTIONS, *arguments, env={"GIT_DIFF_OPTS": ""}))


async def _hidden_by_attributes(git: Git, binary: list[FileChange]) -> list[FileChange]:
    """`*.py -diff` in .gitattributes makes git call text binary."""
    if not binary:
        return []
    names = b"".join(file.path.encode() + b"\0" for file in binary)
    values = (await git.run("check-attr", "-z", "--stdin", "diff", stdin=names)).split(b"\0")[2::3]
    return [file for file, value in zip(binary, values, strict=True) if value != b"unspecified"]


def _is_text(file: FileChange) -> bool:
    return not any("\0" in line for hunk in file.hunks for line in hunk.lines)
