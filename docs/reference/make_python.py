"""The page of Python names, from their source."""

import ast
import importlib
import inspect
import textwrap
from collections.abc import Iterator

import make_examples

MODULES = ("eesim", "eesim.testing", "eesim.gym", "eesim_plugins")
SPECIAL = ("__init__", "__call__")


def stub(node: ast.stmt) -> Iterator[str]:
    """A class or a function without its bodies and private members."""
    if isinstance(node, ast.FunctionDef):
        marks = "".join(f"@{ast.unparse(each)}\n" for each in node.decorator_list)
        result = f" -> {ast.unparse(node.returns)}" if node.returns else ""
        line = f"def {node.name}({ast.unparse(node.args)}){result}"
        yield marks + textwrap.fill(line, 92, subsequent_indent=" " * 8)
    elif isinstance(node, ast.ClassDef):
        bases = [ast.unparse(each) for each in node.bases if not ast.unparse(each).startswith("_")]
        yield f"class {node.name}" + f"({', '.join(bases)})" * bool(bases)
    inner = [ast.get_docstring(node) or ""]
    for member, following in zip(node.body, [*node.body[1:], None], strict=True):
        if not isinstance(node, ast.ClassDef):
            break
        if isinstance(member, ast.FunctionDef) and (
            member.name[0] != "_" or member.name in SPECIAL
        ):
            inner += ["\n" + "\n".join(stub(member))]
        elif isinstance(member, ast.AnnAssign | ast.Assign) and ast.unparse(member)[0] != "_":
            told = following.value.value if isinstance(following, ast.Expr) else ""
            inner += [ast.unparse(member), textwrap.indent(inspect.cleandoc(told), "    ")]
    yield from (textwrap.indent(each, "    ") for each in inner if each)


def page() -> str:
    parts = [
        "# Python names\n",
        "The [guide to the hooks](../guides/hooks.md) says how these fit together. "
        "A class that is also a kind\nhas its options in [kinds.md](kinds.md).\n",
    ]
    for name in MODULES:
        module = importlib.import_module(name)
        parts.append(f"## {name}\n")
        for public in sorted(module.__all__, key=lambda each: (each[0].isupper(), each)):
            value = getattr(module, public)
            if inspect.isfunction(value) or (inspect.isclass(value) and value.__name__ == public):
                (node,) = ast.parse(inspect.getsource(value)).body
                parts.append("\n".join([f"### {public}\n", "```text", *stub(node), "```\n"]))
                parts.append(make_examples.of_name(name, public))
    return "\n".join(filter(None, parts))
