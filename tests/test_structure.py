"""The rules of docs/architecture.md that no linter knows."""

import ast
import graphlib
import re
from collections import Counter
from pathlib import Path

import grimp
import numpy as np
import pytest

import cutline
from cutline import Predictions, choose, compare, evaluate
from cutline.analysis.families.family import Family
from cutline.summaries.ranking import Ranking

SOURCES = sorted(Path(cutline.__file__).parent.rglob("*.py"))


def test_no_import_makes_a_cycle():
    """Imports inside functions, and those only for type checking, count too."""
    graph = grimp.build_graph("cutline", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len([*graphlib.TopologicalSorter(imports).static_order()]) == len(SOURCES)


def names_of_types(tree):
    """Its classes, and the aliases beside them."""
    yield from (node.name for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    for node in tree.body:
        if isinstance(node, ast.Assign | ast.AnnAssign):
            alias = re.match(r"([A-Z][a-z]\w*)(: TypeAlias)? = (?!TypeVar)", ast.unparse(node))
            yield from [alias[1]] if alias else []


def test_no_type_name_is_used_twice_and_no_file_name_three_times():
    trees = (ast.parse(path.read_text("utf-8")) for path in SOURCES)
    classes = Counter(name for tree in trees for name in names_of_types(tree))
    files = Counter(path.stem for path in SOURCES if not path.stem.startswith("__"))
    assert [name for name, count in classes.items() if count > 1] == []
    assert [name for name, count in files.items() if count > 2] == []


def test_the_architecture_names_only_what_exists():
    root = Path(__file__).parent.parent
    page = re.sub(r"(?s)```.*?```", "", (root / "docs/architecture.md").read_text("utf-8"))
    paths = [path.as_posix() for path in (*SOURCES, *(root / "tests").rglob("*"))]
    words = {word for path in SOURCES for word in re.findall(r"\w+", path.read_text("utf-8"))}
    files = re.findall(r"`([\w/-]+\.(?:py|json))`", page)
    names = [part for name in re.findall(r"`([A-Z][\w.]+)`", page) for part in name.split(".")]
    assert [file for file in files if not any(x.endswith(f"/{file}") for x in paths)] == []
    assert [name for name in names if name not in words] == []


RNG = np.random.default_rng(0)
TRUTH, TAGS = RNG.integers(5, size=300), RNG.random((300, 5)) < 0.4


def model(truth):
    binary = truth.dtype == bool and truth.ndim == 1
    score = RNG.normal(size=300 if binary else (300, 5))
    return Predictions(truth=truth, score=score, classes=None if binary else range(5))


@pytest.mark.parametrize(
    ("job", "rankings", "fits"),
    [
        (
            lambda: evaluate(model(TRUTH > 2), threshold=0, require="roc_auc >= 0.6, f1 >= 0.5"),
            1,
            2,
        ),
        # Four are for gaps: two models on the rest of a slice that has over half of a class.
        (lambda: compare(*(model(TRUTH > 2) for _ in range(3)), by=TRUTH, max_drop=0.1), 10, 16),
        (lambda: evaluate(model(TRUTH), require="accuracy >= 0.5"), 8, 4),
        (lambda: compare(model(TRUTH), model(TRUTH)), 16, 8),
        (lambda: evaluate(model(TAGS)), 12, 4),
        (lambda: choose(model(TAGS)), 12, 14),
    ],
)
def test_nothing_is_ranked_or_fitted_twice(job, rankings, fits, monkeypatch):
    """Classes share a ranking, and the micro average has one. So has each that is cut or drawn."""
    made = Counter()
    for kind in (Ranking, Family):

        def counted(self, *args, kind=kind, real=kind.__init__):
            made[kind] += 1
            real(self, *args)

        monkeypatch.setattr(kind, "__init__", counted)
    job()
    assert (made[Ranking], made[Family]) == (rankings, fits)
