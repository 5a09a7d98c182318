"""The readable text of an HTML page."""

from contextlib import suppress
from html.parser import HTMLParser
from urllib.parse import urljoin

_UNSEEN = ("script", "style", "noscript", "template", "svg")
_BLOCKS = ("p", "div", "br", "li", "tr", "pre", "title", "section", "article", "h1", "h2", "h3", "h4", "h5", "h6")


class _Reader(HTMLParser):
    def __init__(self, url: str) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._url = url
        self._inside: str | None = None
        self._link = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _UNSEEN:
            self._inside = self._inside or tag
        elif tag == "a" and (target := dict(attrs).get("href")) and not target.startswith("#"):
            with suppress(ValueError):
                self._link = urljoin(self._url, target)
        self.parts.append("\n" if tag in _BLOCKS else " " if tag in ("td", "th") else "")

    def handle_endtag(self, tag: str) -> None:
        if tag == self._inside:
            self._inside = None
        elif tag == "a":
            self.parts.append(f" <{self._link}>" if self._link.startswith("http") and not self._inside else "")
            self._link = ""
        elif tag in _BLOCKS:
            self.parts.append("\n")

    def handle_data(self, data: str) -> None:
        if not self._inside:
            self.parts.append(data)


def page_text(html: str, url: str = "") -> str:
    reader = _Reader(url)
    with suppress(AssertionError):  # how the parser rejects a malformed declaration
        reader.feed(html)
        reader.feed("<p>")  # flushes the last text; `close` takes quadratic time over unclosed tags
    lines = (" ".join(line.split()) for line in "".join(reader.parts).splitlines())
    return "\n".join(filter(None, lines))
