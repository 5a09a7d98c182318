import pytest
from hypothesis import given
from hypothesis import strategies as st

from mco.team.citations import mark_unverified, urls_in
from mco.team.claims import fact_to_remember, file_claims


def claimed(text):
    return [" or ".join(claim.paths) for claim in file_claims(text, {"Makefile", ".gitignore"}.__contains__)]


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("I wrote report.md.", ["report.md"]),
        ("I wrote tests for a.py in test_a.py", ["test_a.py"]),
        ("I changed line 3 of a.py", ["a.py"]),
        ("I've successfully created `src/a.py`, `b.py` and **c.txt**!", ["src/a.py", "b.py", "c.txt"]),
        ("I read a.py and then updated b.py, which imports c.py.", ["b.py"]),
        ("I fixed the import of a.py in b.py", ["a.py or b.py"]),
        ("I updated a.py to call b.py", ["a.py or b.py"]),
        ("- Updated Makefile and .gitignore", ["Makefile", ".gitignore"]),
        ("Done. Created the file ./out/x.json", ["./out/x.json"]),
        ("1. ✅ Wrote a.py", ["a.py"]),
        ("The file `notes.md` has been created.", ["notes.md"]),
        ("The report was written to out/report.md", ["out/report.md"]),
        ("Results saved to data.csv", ["data.csv"]),
        ("Here is the summary, saved to data.csv.", ["data.csv"]),
        ("Files changed:\na.py\n`b.py`\nc.py is as it was", ["a.py", "b.py"]),
        ("Files changed: a.py, b.py", ["a.py", "b.py"]),
        ("**Files changed:**\n\n- `a.py`: calls c.py\n- b.py\nSee d.py", ["a.py", "b.py"]),
        ("I created these files:\n1. a.py\n2. b.py", ["a.py", "b.py"]),
        ("I could not edit a.py, but I wrote b.py", ["b.py"]),
        ("I found no tests and wrote test_a.py", ["test_a.py"]),
        ("I exported `data.parquet`", ["data.parquet"]),
        ("已将结果保存到report.md。", ["report.md"]),
    ],
)
def test_a_claim_is_found(text, paths):
    assert claimed(text) == paths


@pytest.mark.parametrize(
    "text",
    [
        "I did not change a.py.",
        "I have not written a.py.",
        "I read a.py, and changed nothing in b.py.",
        "a.py was not modified.",
        "a.py should be updated.",
        "If I changed a.py, the tests would break.",
        "You can create a.py.",
        "I have written a summary of `a.py` below.",
        "a.py was changed in commit 3f2a.",
        "Logs are written to app.log.",
        "Generated files are listed in out.txt.",
        "The function in a.py created a race.",
        "I added a call to `os.path.join` and console.log, for Node.js 3.11.",
        "I added a link to https://example.com/a.html",
        "Files changed: none (I only read a.py)",
        "```\nCreated a.py\n```",
    ],
)
def test_other_talk_of_files_is_no_claim(text):
    assert claimed(text) == []


@given(
    st.lists(st.sampled_from(["I ", "wrote ", "a.py", "\n", "- ", "```", ", ", "Files changed:", "已", "保存", "`"]))
)
def test_only_names_in_the_text_are_ever_claimed(words):
    text = "".join(words)

    assert all(path in text for claim in file_claims(text, lambda name: False) for path in claim.paths)


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("See HTTPS://Known.example/page/#top.", "See HTTPS://Known.example/page/#top."),
        ("See https://known.example/page2.", "See https://known.example/page2 [unverified]."),
        ("[a](https://x.example/a_(b)), too", "[a](https://x.example/a_(b)) [unverified], too"),
        ("见https://x.example/a。", "见https://x.example/a [unverified]。"),
        ("https://x.example [unverified]", "https://x.example [unverified]"),
        ("```\nget('https://x.example')\n```", "```\nget('https://x.example')\n```"),
    ],
)
def test_unverified_addresses_are_marked_once_and_never_inside_code(text, marked):
    assert mark_unverified(text, urls_in("https://known.example/page"))[0] == marked


@pytest.mark.parametrize(
    ("task", "fact"),
    [
        ("Remember this: we deploy on Fridays", "we deploy on Fridays"),
        ("please remember that I use vim.\n\nNow fix the bug.", "I use vim."),
        ("Remember my name is Ada", "my name is Ada"),
        ("请记住：周五部署", "周五部署"),
        ("Remember to run the tests", None),
        ("Remember that bug we fixed?", None),
        ("Remember thistles", None),
    ],
)
def test_a_request_to_remember_is_recognised(task, fact):
    assert fact_to_remember(task) == fact
