"""Builds one self-contained page, in which every plain string is escaped.

A template engine would take longer to load than most releases take to describe.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from markupsafe import Markup, escape

from epsilean.text import printable

# Text, markup, or any nesting of those.
Content = str | Iterable["Content"]

REPORT_NAME = "report.html"
_NOTHING_IS_FETCHED = "default-src 'none'; style-src 'unsafe-inline'"


def tag(name: str, /, *content: Content, **attributes: object) -> Markup:
    """Make an element. In attributes, `class_` is `class`, and `text_anchor` is `text-anchor`."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_markup(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{written}>{_markup(content)}</{name}>")


def _markup(content: Content) -> str:
    if isinstance(content, Markup):
        return content
    if isinstance(content, str):
        return escape(content if content.isprintable() else printable(re.sub(r"\s", " ", content)))
    return "".join(map(_markup, content))


def table(header: Sequence[Content], rows: Iterable[Sequence[Content]]) -> Markup:
    head = tag("thead", tag("tr", (tag("th", cell) for cell in header)))
    body = tag("tbody", (tag("tr", (tag("td", cell) for cell in row)) for row in rows))
    return tag("div", tag("table", head, body), class_="wide")


def points(items: Mapping[str, Content]) -> Markup:
    """List points, each under its opening words."""
    return tag("ul", (tag("li", tag("b", lead), " ", text) for lead, text in items.items()))


def folded(summary: str, *content: Content, when: bool = True) -> Content:
    """Hide long content behind a click."""
    return tag("details", tag("summary", summary), content) if when else content


def bar(fraction: float, kind: str = "") -> Markup:
    return tag("div", class_=f"bar {kind}".strip(), style=f"width:{100 * fraction:.1f}%")


def page(
    title: str, intro: Content, sections: Mapping[str, Content], alarm: str | None, about: str = ""
) -> bytes:
    """Return a page with a link to each section that has content."""
    anchors = {name: re.sub(r"\W+", "-", name.lower()) for name in sections if sections[name]}
    style = Path(__file__).with_name("style.css").read_text(encoding="utf-8")
    head = Markup(
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f'<meta http-equiv="Content-Security-Policy" content="{_NOTHING_IS_FETCHED}">'
        f"\n<style>\n{style}</style>\n"
    )
    body = [
        tag("p", alarm, class_="alarm") if alarm else "",
        tag("h1", title),
        *(tag("p", text, class_="about") for text in re.split(r"\n\s*\n", about) if text),
        tag("p", intro),
        tag("nav", (tag("a", name, href=f"#{anchor}") for name, anchor in anchors.items())),
        *(
            tag("section", tag("h2", name), sections[name], id=anchor) + "\n"
            for name, anchor in anchors.items()
        ),
    ]
    html = tag("html", tag("head", head, tag("title", title)), tag("body", body), lang="en")
    return f"<!doctype html>\n{html}\n".encode()


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some(names: Sequence[str], most: int = 12, more: str = "more") -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} {more}" if names[most:] else "")


def percent(share: float) -> str:
    return f"{share:.0%}" if share == 0 or share >= 0.095 else f"{share:.1%}".replace("0.0", "<0.1")


def shortened(text: str, most: int) -> str:
    """Cut the middle out, since labels that are alike often differ at their ends."""
    return text if len(text) <= most else f"{text[: most - most // 3 - 1]}…{text[-(most // 3) :]}"
