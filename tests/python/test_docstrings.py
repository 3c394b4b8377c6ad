"""The docstrings in the source agree with the code, and their examples run."""

import ast
import doctest
import inspect
import re
from pathlib import Path

import pytest

import bagwood
import bagwood.dask
import bagwood.plot
from common import ENSEMBLES, TREES, data_for, make

PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (bagwood, bagwood.dask, bagwood.plot)
    for name in module.__all__
}
IN_PYTHON = {name: one for name, one in PUBLIC.items() if one.__module__ != "bagwood._core"}
METHODS = {
    method.__qualname__: method
    for kind in filter(inspect.isclass, IN_PYTHON.values())
    for name, method in inspect.getmembers(kind, inspect.isfunction)
    if not name.startswith("_") and "bagwood" in inspect.unwrap(method).__code__.co_filename
    if method.__module__.startswith("bagwood")
}


def section(documented, title):
    """The entries of a section, as {name: what follows the colon}."""
    found = re.search(
        rf"^{title}\n-+\n(.*?)(\n\n\w+\n---|\Z)", inspect.getdoc(documented), re.M | re.S
    )
    heads = re.findall(r"^([\w*][\w*, ]*?)(?: : (.*))?$", found[1] if found else "", re.M)
    return {name.lstrip("*"): kind for names, kind in heads for name in names.split(", ")}


@pytest.mark.parametrize("name", [*IN_PYTHON, *METHODS])
def test_the_documented_parameters_are_the_real_ones(name):
    documented = (IN_PYTHON | METHODS)[name]
    entries = section(documented, "Parameters")
    if inspect.isclass(documented) and not entries:  # Users get it, and do not make it.
        assert section(documented, "Attributes")
        assert not hasattr(documented, "fit")
        return
    parameters = dict(inspect.signature(documented).parameters)
    parameters.pop("self", None)
    assert entries.keys() == parameters.keys()
    for key, parameter in parameters.items():
        if parameter.default is not parameter.empty:
            assert ast.literal_eval(entries[key].partition("default=")[2]) == parameter.default, key


@pytest.mark.parametrize("kind", TREES + ENSEMBLES)
def test_the_documented_attributes_are_the_real_ones(kind):
    scored = {"n_estimators": 40, "bootstrap": True, "oob_score": True} if kind in ENSEMBLES else {}
    X, y = data_for(kind(), rows=50)
    model = make(kind, **scored).fit({str(number): own for number, own in enumerate(X.T)}, y)
    assert set(section(kind, "Attributes")) == {
        n for n in dir(model) if re.fullmatch(r"[a-z]\w*_", n)
    }


def test_no_docstring_is_made_at_run_time():
    source = "".join(path.read_text() for path in Path(bagwood.__file__).parent.rglob("*.py"))
    written = set(map(inspect.cleandoc, re.findall(r'"""(.*?)"""', source, re.S)))
    for name, documented in (IN_PYTHON | METHODS).items():
        assert inspect.cleandoc(documented.__doc__ or "no docstring") in written, name


@pytest.mark.parametrize("name", IN_PYTHON)
def test_the_example_runs(name):
    example = doctest.DocTestParser().get_doctest(IN_PYTHON[name].__doc__, {}, name, None, 0)
    assert example.examples
    assert not doctest.DocTestRunner().run(example).failed
    if "plot" in name:
        pytest.importorskip("matplotlib.pyplot").close("all")
