"""Pages. Everything is escaped, and the browser is told to load nothing but our own files."""

import json
import re
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from starlette.responses import HTMLResponse

from mco.model.secrets import redact

_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self'; "
    "base-uri 'none'; frame-ancestors 'none'; form-action 'self'"
)
_HEADERS = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-store"}
_UNKNOWN = "unknown"
_CODE_SPAN = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    if seconds < 10:
        return f"{max(seconds, 0):.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def dollars(amount: float | None) -> str:
    if amount is None:
        return _UNKNOWN
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def readable(answer: str) -> str:
    """Most answers are JSON on one line."""
    try:
        return json.dumps(json.loads(answer), indent=2, ensure_ascii=False)
    except (ValueError, RecursionError):
        return answer


def code_spans(text: str) -> Markup:
    """Shows `this` as code. It is the only Markdown that a page reads, so that nobody's text can add a link."""
    return Markup(_CODE_SPAN.sub(r"<code>\1</code>", str(escape(text))))


_templates = Environment(
    loader=PackageLoader("mco.service.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "duration": duration,
    "dollars": dollars,
    "readable": readable,
    "code_spans": code_spans,
    "figure": lambda number: _UNKNOWN if number is None else f"{number:,}",
    "moment": lambda seconds: f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC",
}


def page(template: str, *, status_code: int = 200, posts_to: str = "", **values: Any) -> HTMLResponse:
    """`posts_to` is another site that the page's form may go to."""
    html = _templates.get_template(f"{template}.html").render({"viewer": None, "live": False} | values)
    headers = _HEADERS | {"Content-Security-Policy": f"{_POLICY} {posts_to}".strip()}
    return HTMLResponse(html.encode(errors="replace"), status_code, headers)


def message_page(status_code: int, message: str, *, title: str = "", sign_in: bool = False) -> HTMLResponse:
    title = title or HTTPStatus(status_code).phrase
    return page("message", status_code=status_code, title=title, message=redact(message), sign_in=sign_in)
