import re
from collections import Counter
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from support.shared import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]


@cache
def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links_of(page):
    inline = (child for token in tokens_of(page) for child in token.children or ())
    return [link for token in inline if (link := token.attrGet("href") or token.attrGet("src"))]


def anchors_of(page):
    """As GitHub makes them: a heading that is repeated gets -1, -2 and so on."""
    tokens = tokens_of(page)
    headings = (tokens[at + 1] for at, token in enumerate(tokens) if token.type == "heading_open")
    titles = ("".join(part.content for part in heading.children) for heading in headings)
    slugs = Counter(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)
    return {f"{slug}-{n}" if n else slug for slug, count in slugs.items() for n in range(count)}


def broken_links(page):
    broken = []
    for link in links_of(page):
        parts = urlsplit(link)
        if parts.scheme or parts.netloc:
            continue
        target = page.parent / unquote(parts.path) if parts.path else page
        anchor = unquote(parts.fragment) if target.suffix == ".md" else ""
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    return broken


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_and_anchor_resolves(page):
    assert broken_links(page) == []


def test_a_missing_page_picture_or_heading_is_noticed(tmp_path):
    (page := tmp_path / "a.md").write_text(
        "# A ward's `list`\n\n# A ward's list\n\n```\n# Code\n[x](in-code.md)\n```\n\n"
        "[1](#a-wards-list) [2](a.md#a-wards-list-1) [3](https://example.org/#x) [4](#code)\n\n"
        "| Page |\n|---|\n| [5](b.md) ![6](c.png) |\n"
    )
    assert broken_links(page) == ["#code", "b.md", "c.png"]
