"""docs/reference.md, which is made from the docstrings. Run this module to write it again."""

import ast
import inspect
import itertools
import re
from typing import NamedTuple

import mea
from mea.conversation import Conversation
from mea.request import Bracket, Change, Filter, Goal
from mea.results import Claim, Edit, Outcome, Principal
from mea.saved.repetition import Repetition
from mea.story import Report
from tests.conftest import ROOT

PAGE = ROOT / "docs" / "reference.md"
INTRODUCTION = """# Reference

<!-- python -m tests.docs.reference writes this page from the docstrings -->

This page describes every name that `import mea` exports, and the main types that they take and
return. `help(mea.Agent)` gives the same words. Start with the [tutorial](tutorial.md) if MEA is new
to you, and use `mea --help` for the commands."""
SECTIONS = {
    "Asking": [mea.Agent, Conversation, mea.Step, mea.Limits, mea.MeaError],
    "Answers": [mea.Answer, mea.Finding, mea.Part, mea.Check, Claim, Principal, Outcome, Edit],
    "Requests": [mea.Request, Filter, Bracket, Change, Goal, mea.Choice],
    "Audits": [mea.Audit, mea.Flag],
    "Serving and saving": [mea.mount, mea.save_answer, mea.repeat_check, Repetition],
    "Narratives": [mea.check_narrative, Report],
    "Language models": [mea.Backbone, mea.Prompt, mea.BackboneFailed],
}
NOT_FOR_USERS = {"Conversation.__init__", "Limits.enforce", "Repetition.compare"}


class Undocumented(Exception):
    pass


class Docstring(NamedTuple):
    text: str
    arguments: dict[str, str]

    @classmethod
    def of(cls, node):
        if not (whole := ast.get_docstring(node)):
            raise Undocumented(f"{node.name} has no docstring.")
        text, _, arguments = whole.partition("\n\nArgs:\n")
        return cls(text, dict(re.findall(r"(?m)^    (\w+): (.*(?:\n {8}.*)*)", arguments)))


def linked(text):
    """A page of the manual that a docstring names becomes a link, under its heading."""

    def link(found):
        page, anchor = found[1], found[2] or ""
        headings = re.findall(r"(?m)^#+ (.*)", (PAGE.parent / page).read_text("utf-8"))
        title = next(each for each in headings if not anchor or anchor == f"#{slug(each)}")
        return f"[{title}]({page}{anchor})"

    return re.sub(r"docs/(\w+\.md)(#[\w-]+)?", link, text)


def slug(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def table(header, lines):
    def row(cells):
        return f"| {' | '.join(' '.join(cell.split()) for cell in cells)} |"

    return "\n".join([row(header), "|---" * len(header) + "|", *map(row, lines)]) if lines else ""


def code(text):
    return f"`{text}`" if text else ""


def parameters(function):
    """Each one's name, and its default as it is written."""
    spec = function.args
    defaults = [None] * (len(spec.args) - len(spec.defaults)) + spec.defaults + spec.kw_defaults
    found = {
        each.arg: default and ast.unparse(default)
        for each, default in zip(spec.args + spec.kwonlyargs, defaults, strict=True)
        if each.arg != "self"
    }
    return found | ({spec.kwarg.arg: None} if spec.kwarg else {})


def signature(name, function):
    spec = function.args
    defaults = parameters(function)
    places = [each.arg for each in spec.args if each.arg != "self"]
    names = [f"{each}={defaults[each]}" if defaults[each] else each for each in places]
    keywords = ["*", "..."] if spec.kwonlyargs else []
    rest = [f"**{spec.kwarg.arg}"] if spec.kwarg else []
    start = "async " if isinstance(function, ast.AsyncFunctionDef) else ""
    return f"{start}{name}({', '.join(names + keywords + rest)})"


def arguments(name, function, described):
    defaults = parameters(function)
    if odd := defaults.keys() ^ described.keys():
        raise Undocumented(f"The arguments of {name} and its `Args:` differ in {sorted(odd)}.")
    lines = [[code(each), code(default), described[each]] for each, default in defaults.items()]
    return table(["Argument", "Default", "Meaning"], lines)


def is_public(owner, name):
    is_hidden = name.startswith("_") and name != "__init__"
    return not is_hidden and f"{owner.name}.{name}" not in NOT_FOR_USERS


def attributes(owner):
    """The fields and the properties, each with its type, any default and its docstring."""
    for node, after in itertools.pairwise([*owner.body, None]):
        if isinstance(node, ast.AnnAssign) and is_public(owner, name := node.target.id):
            if not isinstance(after, ast.Expr):
                raise Undocumented(f"{owner.name}.{name} has no docstring below it.")
            number = getattr(node.value, "value", None)
            default = f" The default is {number:,}." if owner.name == "Limits" else ""
            yield [code(name), type_of(node.annotation), after.value.value + default]
        elif is_property(node) and is_public(owner, node.name):
            yield [code(node.name), type_of(node.returns), Docstring.of(node).text]


def type_of(annotation):
    return code(ast.unparse(annotation).strip("'").replace("|", r"\|"))  # A bar would end the cell.


def is_property(node):
    return any(ast.unparse(each) == "property" for each in getattr(node, "decorator_list", []))


def entry(thing):
    """The paragraphs on a class or a function."""
    (node,) = ast.parse(inspect.getsource(thing)).body
    name, (text, described) = node.name, Docstring.of(node)
    called = f"mea.{name}" if name in mea.__all__ else f"{thing.__module__}.{name}"
    yield f"### {name}"
    if isinstance(node, ast.FunctionDef):
        yield from (code(signature(called, node)), text, arguments(name, node, described))
        return
    methods = {
        each.name: each
        for each in node.body
        if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef)
        if is_public(node, each.name) and not is_property(each)
    }
    if made := methods.pop("__init__", None):
        yield from (code(signature(called, made)), text, arguments(name, made, described))
    else:
        yield text
    if name == "Principal":
        yield "It has the fields of a [`Claim`](#claim), and these."
    yield table(["Field", "Type", "Meaning"], list(attributes(node)))
    for each, method in methods.items():
        text, described = Docstring.of(method)
        yield from (f"#### {name}.{each}", code(signature(each, method)), text)
        yield arguments(f"{name}.{each}", method, described)


def page():
    index = [
        [title, ", ".join(f"[`{each.__name__}`](#{slug(each.__name__)})" for each in things)]
        for title, things in SECTIONS.items()
    ]
    paragraphs = [INTRODUCTION, table(["Section", "Names"], index)]
    for title, things in SECTIONS.items():
        paragraphs += [f"## {title}", *(each for thing in things for each in entry(thing))]
    return linked("\n\n".join(filter(None, paragraphs))) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
