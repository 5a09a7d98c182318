"""Marks the addresses in a reply that no tool gave."""

import re
from collections.abc import Collection

MARK = " [unverified]"

_URL = r"""https?://(?:[^\s<>"'`()\[\]{}|\\\u3000-\u303f\uff00-\uffef]|\([^\s()]{0,200}\))+"""
# Code is left as it is, and a mark goes after the bracket or quote that closes an address.
_CITED = re.compile(
    rf"(?P<code>^[ \t]*```.*?(?:^[ \t]*```|\Z))|(?P<url>{_URL})(?P<closing>[)>`]?)(?P<mark>{re.escape(MARK)})?",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
_PUNCTUATION = ".,;:!?*_"


def urls_in(text: str) -> set[str]:
    return {_comparable(url) for url in re.findall(_URL, text, re.IGNORECASE)}


def mark_unverified(text: str, known: Collection[str]) -> tuple[str, tuple[str, ...]]:
    """The marked text, and the addresses that are not among `known`, those in code too."""
    unverified: list[str] = []

    def marked(match: re.Match[str]) -> str:
        if match["code"]:
            unverified.extend(sorted(url for url in urls_in(match["code"]) if url not in known))
            return match[0]
        if _comparable(match["url"]) in known:
            return match["url"] + match["closing"]
        url = match["url"].rstrip(_PUNCTUATION)
        unverified.append(url)
        trailing = match["url"][len(url) :]
        return url + trailing + match["closing"] + MARK if match["closing"] else url + MARK + trailing

    return _CITED.sub(marked, text), tuple(dict.fromkeys(unverified))


def _comparable(url: str) -> str:
    scheme, _, rest = url.rstrip(_PUNCTUATION).partition("#")[0].partition("://")
    host, slash, path = rest.partition("/")
    return f"{scheme.lower()}://{host.lower()}{slash}{path}".rstrip("/")
