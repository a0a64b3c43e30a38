"""An unedited tree gives back its text."""

import importlib
import inspect
import itertools
import types
from pathlib import Path

import pytest

from jupyter_graphmode.rewrite import SymbolTree

PACKAGES = [
    *("numpy.lib._function_base_impl", "numpy.lib._nanfunctions_impl", "numpy._core.fromnumeric"),
    *("numpy._core.numeric", "numpy.linalg._linalg", "numpy.ma.core", "numpy.ma.extras"),
    *("numpy.polynomial._polybase", "numpy.polynomial.chebyshev", "numpy.polynomial.legendre"),
    *("numpy.lib._arraysetops_impl", "numpy._core.arrayprint", "numpy.lib._npyio_impl"),
    *("scipy.sparse._base", "scipy.sparse._compressed", "scipy.sparse._construct"),
    *("scipy.sparse._coo", "scipy.sparse._dok", "scipy.sparse._lil", "scipy.special._basic"),
    *("scipy.sparse.linalg._interface", "scipy.linalg._basic", "scipy.special._orthogonal"),
    *("numpy.polynomial.hermite", "numpy.polynomial.laguerre", "numpy.lib._polynomial_impl"),
    *("numpy._core.strings", "numpy._core.defchararray", "scipy.linalg._special_matrices"),
]


def library_functions():
    for module in map(importlib.import_module, PACKAGES):
        members = list(vars(module).values())
        members += [
            one for kind in members if isinstance(kind, type) for one in vars(kind).values()
        ]
        unwrapped = (inspect.unwrap(one) for one in members if inspect.isroutine(one))
        yield from dict.fromkeys(
            one
            for one in unwrapped
            if isinstance(one, types.FunctionType)
            and one.__code__.co_filename == module.__file__
            and one.__code__.co_name not in ("<lambda>", "__annotate__")
        )


def test_a_thousand_library_functions():
    functions = list(itertools.islice(library_functions(), 1000))
    assert len(functions) == 1000
    for function in functions:
        assert SymbolTree.create(function).get_code() == inspect.getsource(function), function


def test_the_benchmark_workloads():
    paths = sorted(Path(__file__).parents[1].glob("benchmarks/workloads/*.py"))
    assert paths
    for path in paths:
        text = path.read_bytes().decode()
        tree = SymbolTree.create(text, {})
        assert tree.get_code() == text
        assert tree.flatten()
        tree.undo()
        assert tree.get_code() == text


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# é",
        "\n\n",
        "x = 1",
        "x=1 ;y = 2;\r\n\r\n",
        "\ufeffif x:\ty\r",
        "  x = 1\n\x0c\n  y = 2",
    ],
)
def test_text_as_people_type_it(text):
    assert SymbolTree.create(text, {}).get_code() == text
