"""What the pages point to exists, and what they tell people to paste is valid."""

import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from mco.config.templates import render_workflow
from mco.pull_request.commands.handle import HELP

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "ARCHITECTURE.md", ROOT / "SECURITY.md", *sorted(ROOT.glob("docs/*.md"))]


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def links(page):
    spans = (span for token in tokens(page) for span in token.children or ())
    return [span.attrs.get("href") or span.attrs["src"] for span in spans if span.type in ("link_open", "image")]


def anchors(page):
    found = tokens(page)
    headings = (found[index + 1].content for index, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_within_the_project_leads_somewhere(page):
    assert [link for link in links(page) if "://" not in link and not leads_somewhere(page, link)] == []


def test_the_readme_leads_to_every_page():
    assert {page.relative_to(ROOT).as_posix() for page in PAGES[1:]} <= set(links(PAGES[0]))


def test_the_readme_shows_the_workflow_that_init_writes():
    keys = ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"]

    assert render_workflow(["claude", "codex", "gemini", "ruff"], keys) in (ROOT / "README.md").read_text()


def test_the_architecture_names_only_files_that_exist():
    names = re.findall(r"`([\w.]+/[\w./]*)`", (ROOT / "ARCHITECTURE.md").read_text())

    assert names
    assert [name for name in names if not ((ROOT / name).exists() or (ROOT / "app/mco" / name).exists())] == []


def test_the_manual_has_the_commands_of_the_help():
    def commands(text):
        return set(re.findall(r"`/mco (\w+)", text))

    assert commands((ROOT / "docs/pull-requests.md").read_text()) == commands(HELP) | {"help"}
