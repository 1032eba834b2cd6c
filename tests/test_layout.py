"""Imports point up the layout of docs/development.md, whether at the top of a module or inside a function."""

import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "labdep_fast"
# A package may import those in earlier rows. The jobs share a row, and none imports another.
LAYERS = [
    ["_version", "errors"],
    ["_util"],
    ["text"],
    ["syntax"],
    ["encoder"],
    ["encoder/training"],
    ["matching"],
    ["model"],
    ["metric"],
    ["learning"],
    ["training", "correlation", "comparing", "tuning", "diagnosis"],
    ["integrations"],
    ["reports"],
    ["cli"],
    ["__init__", "__main__"],
]
LAYER = {name: number for number, names in enumerate(LAYERS) for name in names}
FROM = re.compile(r"^ *from (labdep_fast[\w.]*|\.[\w.]*) c?import (\([^)]*\)|.*)", re.MULTILINE)
PLAIN = re.compile(r"^ *c?import (labdep_fast\.[\w.]*)", re.MULTILINE)


def place(parts):
    nested = "/".join(parts[:2])
    return nested if nested in LAYER else parts[0]


def wrong_imports(path, source):
    """Cython's files are read too, hence no `ast`. Top-level names and relative imports rank last."""
    modules = PLAIN.findall(source)
    for module, names in FROM.findall(source):
        modules += [f"{module}.{name}" for name in re.findall(r"(?:^|[(,])\s*(\w+)", names)]
    own = place(Path(path).with_suffix("").parts)
    places = {module: place(module.removeprefix("labdep_fast.").split(".")) for module in modules}
    return [module for module, other in places.items() if other != own and LAYER.get(other, len(LAYERS)) >= LAYER[own]]


def test_imports_point_up_the_layout():
    sources = {path.relative_to(PACKAGE): path for path in PACKAGE.rglob("*.p[xy]*") if path.suffix != ".pyc"}
    assert len(sources) > 100
    found = {str(name): wrong_imports(name, path.read_text()) for name, path in sources.items()}
    assert {name: wrong for name, wrong in found.items() if wrong} == {}


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("text/a.py", "def f():\n    from labdep_fast.syntax.segment import ParsedSegment"),
        ("syntax/a.pyx", "from labdep_fast.matching._core cimport Comparer"),
        ("tuning/a.py", "from labdep_fast import (\n    errors,\n    diagnosis,\n)"),
        ("encoder/a.py", "import labdep_fast.encoder.training.teacher"),
        ("model/a.py", "from labdep_fast import Metric"),
        ("model/a.py", "from ..metric import Metric"),
    ],
)
def test_an_import_against_the_layout_is_found(path, source):
    assert len(wrong_imports(path, source)) == 1
