"""Filling the package's HTML templates."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader
from markdown_it import MarkdownIt

_MARKDOWN = MarkdownIt("js-default").disable(["link", "image", "autolink"])  # and no HTML
_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parents[1]),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


def page(template: str, **values: object) -> str:
    """`template` is a path within the package. Every value is escaped, unless it is marked safe."""
    return _TEMPLATES.get_template(template).render(**values)


def markdown(text: str) -> str:
    """As HTML in which no link, image or tag of the text's own comes alive."""
    return _MARKDOWN.render(text)
