import os
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mco.providers.endpoint.reading import MAX_MATCHES
from mco.providers.endpoint.replacing import replace_all
from mco.providers.endpoint.tools import MAX_RESULT_CHARS


def edits(*pairs):
    return [{"old": old, "new": new} for old, new in pairs]


async def test_list_shows_folders_and_hides_git(use, repo):
    repo.write({"a.py": "", "src/b.py": ""})

    assert await use("list") == "a.py\nsrc/"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_read_numbers_the_lines_of_a_file_as_people_save_it(use, repo, encoding):
    repo.write({"a.txt": "één\r\ntwo\r\nthree\r\n".encode(encoding)})

    assert await use("read", path="a.txt", line_count=2) == "1\téén\n2\ttwo\n[3 lines in all; go on with start_line 3]"


async def test_a_long_file_is_read_in_pages(use, repo):
    repo.write({"a.txt": ("x" * 1_000 + "\n") * 100})

    page = await use("read", path="a.txt")

    assert len(page) <= MAX_RESULT_CHARS
    assert page.endswith(f"go on with start_line {page.count(chr(10)) + 1}]")


async def test_what_is_not_text_is_refused(use, repo):
    repo.write({"blob": b"\x89PNG\0"})
    os.mkfifo(repo.path / "pipe")

    assert "binary" in await use("read", path="blob")
    assert "not a file" in await use("read", path="pipe")
    assert "does not exist" in await use("read", path="absent")
    assert (await use("read", path="x" * 5_000)).startswith("Error")


async def test_search_finds_lines_and_skips_what_git_ignores(use, repo):
    repo.write({"src/é.py": "one\nNeedle here\n", ".gitignore": "out/\n", "out/b": "needle", "-e": "--needle"})

    assert await use("search", pattern="needle h.*e", ignore_case=True) == "src/é.py:2: Needle here"
    assert await use("search", pattern="--needle", path="-e") == "-e:1: --needle"
    assert await use("search", pattern="^needle") == "No line matches."
    assert (await use("search", pattern="(")).startswith("Error")


async def test_search_says_when_it_left_matches_out(use, repo):
    repo.write({"a": "hit\n" * 1_000})

    lines = (await use("search", pattern="hit")).splitlines()

    assert len(lines) == MAX_MATCHES + 1
    assert "left out" in lines[-1]


@pytest.mark.parametrize(
    "path", ["../secret", "{outside}/secret", "link", "folder/secret", ".git/config", ".GIT/config"]
)
async def test_no_path_leaves_the_workspace_or_enters_git(use, repo, tmp_path, path):
    (tmp_path / "secret").write_text("hidden bare")
    (repo.path / "link").symlink_to(tmp_path / "secret")
    (repo.path / "folder").symlink_to(tmp_path)
    config, path = (repo.path / ".git/config").read_text(), path.format(outside=tmp_path)

    results = [
        await use("read", path=path),
        await use("list", path=path),
        await use("search", pattern="bare", path=path),
        await use("write", path=path, content="x"),
        await use("edit", path=path, edits=edits(("bare", "x"))),
    ]

    assert all("outside the workspace" in each or "closed to tools" in each for each in results), results
    assert await use("search", pattern="bare") == "No line matches."
    assert ((tmp_path / "secret").read_text(), (repo.path / ".git/config").read_text()) == ("hidden bare", config)


async def test_stored_keys_are_closed_even_when_home_is_the_workspace(use, home):
    (home / ".mco").mkdir()
    (home / ".mco/keys.json").write_text("needle")

    assert "closed to tools" in await use("read", root=home, path=".mco/keys.json")
    assert await use("search", root=home, pattern="needle") == "No line matches."


@pytest.mark.parametrize("path", [".mcorc.yaml", "sub/.MCO/agents.yaml", ".github/mco.yml"])
async def test_write_mode_cannot_raise_a_later_task_to_yolo(use, repo, path):
    assert "only `yolo` mode" in await use("write", path=path, content="policy: {execution_mode: yolo}")
    assert not (repo.path / path).exists()
    assert await use("write", mode="yolo", path=path, content="") == f"Created {path}."


async def test_the_allowed_paths_bound_every_tool(use, repo):
    repo.write({"src/app/a": "needle", "src/other": "needle", "top": "needle"})
    allowed = ("src/app",)

    assert await use("list", allowed=allowed) == "src/"
    assert await use("search", allowed=allowed, pattern="needle") == "src/app/a:1: needle"
    assert "outside the allowed paths" in await use("read", allowed=allowed, path="src/other")
    assert "outside the allowed paths" in await use("write", allowed=allowed, path="src/app2", content="")


async def test_edits_keep_the_bom_the_line_ends_the_mode_and_odd_bytes(use, repo):
    repo.write({"a.py": b"\xef\xbb\xbfone\r\ntwo\r\n# caf\xe9\nthree\r\n"})
    (repo.path / "a.py").chmod(0o755)

    await use("edit", path="a.py", edits=edits(("three", "3"), ("one\ntwo", "1\n2")))

    assert (repo.path / "a.py").read_bytes() == b"\xef\xbb\xbf1\r\n2\r\n# caf\xe9\n3\r\n"
    assert stat.S_IMODE((repo.path / "a.py").stat().st_mode) == 0o755


async def test_write_makes_folders_and_keeps_an_old_files_conventions(use, repo):
    repo.write({"old.txt": b"\xef\xbb\xbfa\r\n"})

    assert await use("write", path="new/deep.txt", content="a\n") == "Created new/deep.txt."
    await use("write", path="old.txt", content="b\nc\n")

    assert (repo.path / "old.txt").read_bytes() == b"\xef\xbb\xbfb\r\nc\r\n"


@pytest.mark.parametrize(
    ("pairs", "told"),
    [
        ([("a = 1", "a = 2"), ("absent", "")], "Edit 2: `old` is not in the file"),
        ([("= 1", "= 2")], "more than once"),
        ([("a = 1\nb", "x"), ("b = 1", "y")], "overlap"),
    ],
)
async def test_one_bad_edit_undoes_them_all(use, repo, pairs, told):
    repo.write({"a.py": "a = 1\nb = 1\n"})

    assert told in await use("edit", path="a.py", edits=edits(*pairs))
    assert (repo.path / "a.py").read_text() == "a = 1\nb = 1\n"


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        ("    if a:\n        b()\n", "if a:\n  b()", "if a:\n  c()\nd()", "    if a:\n        c()\n    d()\n"),
        ("\tif a {\n\t\tb()\n", "if a {\n    b()", "if a {\n    c {\n        d()", "\tif a {\n\t\tc {\n\t\t\td()\n"),
        ("    return x\n", "  return x", "  y = 1\n  return y", "    y = 1\n    return y\n"),
        ("  a()\n  b()\n", "      a()\n      b()\n", "      c()\n", "  c()\n"),
    ],
)
def test_an_edit_with_the_wrong_indentation_takes_the_files(before, old, new, after):
    assert replace_all(before, [(old, new)]) == after


@given(st.text("ab \t\r\n"), st.text("ab \t\r\n"), st.text("xy "))
def test_an_edit_leaves_the_rest_of_the_text_alone(head, tail, new):
    assert replace_all(f"{head}OLD{tail}", [("OLD", new)]) == head + new + tail


async def test_a_write_that_would_break_json_is_refused(use, repo):
    repo.write({"a.JSON": '{"a": 1}', "tsconfig.json": '{"a": 1} // comment'})

    assert "not be valid JSON" in await use("edit", path="a.JSON", edits=edits(("1", "1,")))
    assert "not be valid JSON" in await use("write", path="new/b.json", content="{'a': NaN}")
    assert await use("edit", path="tsconfig.json", edits=edits(("1", "2"))) == "Changed tsconfig.json."
    assert (repo.path / "a.JSON").read_text() == '{"a": 1}'
    assert not (repo.path / "new").exists()
