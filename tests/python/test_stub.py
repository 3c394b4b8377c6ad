"""The stub has the extension's parameters. stubtest cannot see them, but the docstrings can."""

import ast
import re
from operator import attrgetter
from pathlib import Path

import pytest

from bagwood import _core

STUB = Path(_core.__file__).with_name("_core.pyi")


def parameters_of(function):
    """Each parameter's keyword, or None if it is passed by position, and if it has a default."""
    arguments = function.args
    names = [None] * len(arguments.posonlyargs) + [one.arg for one in arguments.args]
    names = [None if re.fullmatch(r"self|arg\d+", name or "") else name for name in names]
    required = len(names) - len(arguments.defaults)
    return [(name, index >= required) for index, name in enumerate(names)]


def bound_overloads(path):
    name = path.rpartition(".")[2]
    lines = re.findall(
        rf"^(?:\d+\. )?{name}\((?!\*)(.*)\) -> ", attrgetter(path)(_core).__doc__, re.M
    )
    texts = (re.sub(r"<[^>]*>|\w+::\w+", "...", line) for line in lines)  # They are not Python.
    return [parameters_of(ast.parse(f"def f({text}): ...").body[0]) for text in texts]


def declared_functions(nodes, prefix=""):
    for node in nodes:
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
            yield from declared_functions(node.body, f"{node.name}.")
        elif isinstance(node, ast.FunctionDef) and "property" not in ast.unparse(
            node.decorator_list
        ):
            yield prefix + node.name, parameters_of(node)


def allows(bound, declared):
    """The stub may leave out a keyword or a default, but must not invent one."""
    return len(bound) == len(declared) and all(
        name in (None, own_name) and has_default <= own_default
        for (name, has_default), (own_name, own_default) in zip(declared, bound, strict=True)
    )


def mismatches(stub):
    return [
        path
        for path, declared in declared_functions(ast.parse(stub).body)
        if not any(allows(bound, declared) for bound in bound_overloads(path))
    ]


def test_every_function_has_the_parameters_that_are_bound():
    assert mismatches(STUB.read_text()) == []


@pytest.mark.parametrize(
    "stub",
    [
        "def softmax_scale(forest, threads): ...",
        "def softmax_scale(trees): ...",
        "def softmax_scale(forest=None): ...",
        "def event_times(forest): ...",
    ],
)
def test_a_wrong_stub_is_found(stub):
    assert mismatches(stub)
