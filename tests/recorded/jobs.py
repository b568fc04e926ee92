"""Small jobs that use only what is public. Text is a command line; the rest are called."""

from functools import partial

import dask.dataframe as dd
import numpy as np
import polars as pl
import pyarrow as pa

from cutline import Confusion, Curve, Cut, Predictions, choose, compare, evaluate
from tests.recorded.rows import ARTICLES, BINARY, KINDS, PETS, TOPICS

ON_DISK = {"memory_limit": "4kB"}
_MARKS = {topic: f"is_{topic}" for topic in TOPICS}


def binary(source=BINARY, **roles):
    return Predictions(source, **{"name": "model", **roles})


def pets(source=PETS, **roles):
    return binary(source, **({} if "predicted" in roles else {"score": KINDS}) | roles)


def articles(source=ARTICLES, **roles):
    return binary(source, **{"truth": "tags", "score": TOPICS, **roles})


def weak(source=BINARY, **roles):
    return Predictions(source, **{"score": "weak", "name": "weak", **roles})


def in_batches(summary, **columns):
    batches = (BINARY[start : start + 64] for start in range(0, len(BINARY), 64))
    return sum(summary(**{role: rows[name] for role, name in columns.items()}) for rows in batches)


def sliced(model, **running):
    return evaluate(model(), by="country", **running)


def weighted(model, **running):
    return evaluate(model(weight="amount"), threshold=0.4, **running)


def certified(model, **running):
    return choose(model(), require="precision >= 0.8", **running)


def costed(model, **running):
    return choose(model(), cost_fp=2, cost_fn="amount", **running)


def gated(model, **running):
    models = model(), model(score="weak", name="weak")
    return compare(*models, threshold=0.5, metric="precision", max_drop=0.02, **running)


_EVALUATE = {
    "scores in slices": lambda: sliced(binary),
    "weights": lambda: weighted(binary),
    "scores outside 0 to 1": lambda: evaluate(binary(score="margin")),
    "tied scores and a beta": lambda: evaluate(binary(score="coarse"), beta=2, confidence=0.9),
    "labels": lambda: evaluate(binary(predicted="answer")),
    "labels beside scores": lambda: evaluate(binary(score="score", predicted="answer")),
    "a named positive": lambda: evaluate(binary(truth="kind", positive="spam"), confidence=None),
    "nothing flagged": lambda: evaluate(binary(), threshold=np.inf),
    "one class": lambda: evaluate(binary(BINARY[BINARY.label == 1])),
    "units": lambda: evaluate(binary(unit="patient")),
    "weights and units": lambda: evaluate(binary(unit="patient", weight="amount")),
    "negatives kept": lambda: evaluate(binary(negatives_kept=0.1)),
    "a prevalence": lambda: evaluate(binary(prevalence=0.02), metric="npv"),
    "missing scores": lambda: evaluate(binary(score="gaps", drop_missing=True)),
    "requirements": lambda: evaluate(
        binary(), require=["recall >= 0.7", "fpr <= 0.01", "roc_auc >= 0.95"]
    ),
    "a requirement in slices": lambda: sliced(
        partial(binary, predicted="answer"), require="recall >= 0.7", metric="recall"
    ),
    "the costliest mistakes": lambda: evaluate(binary(), threshold=costed(binary), mistakes=3),
    "mistakes in many labels": lambda: evaluate(articles(), mistakes=3),
    "a saved cut": lambda: evaluate(binary(), threshold=Cut.load("cut.json")),
    "a refuted cut": lambda: evaluate(weak(), threshold=Cut.load("cut.json")),
    "a curve": lambda: evaluate(in_batches(Curve, truth="label", score="score")),
    "a confusion": lambda: evaluate(in_batches(Confusion, truth="label", predicted="answer")),
    "classes by label": lambda: evaluate(pets(predicted="answer")),
    "classes by label, in slices": lambda: sliced(
        partial(pets, predicted="answer", weight="amount"), confidence=None
    ),
    "classes by score": lambda: evaluate(pets()),
    "classes with units": lambda: evaluate(pets(unit="patient"), require="macro_f1 >= 0.7"),
    "one class against the rest": lambda: evaluate(pets(positive="cat"), threshold=0.4),
    "many labels": lambda: evaluate(articles()),
    "many labels as answers": lambda: evaluate(
        articles(score=None, predicted="answer", weight="amount")
    ),
    "a saved cut for each label": lambda: evaluate(articles(), threshold=Cut.load("labels.json")),
}

_CHOOSE = {
    "best F1": lambda: choose(binary()),
    "best MCC of tied scores": lambda: choose(binary(score="coarse"), "mcc"),
    "best F2 with weights": lambda: choose(binary(weight="amount"), beta=2),
    "break-even": lambda: choose(binary(), "break_even"),
    "the knee": lambda: choose(binary(), "knee"),
    "a certified precision": lambda: certified(binary),
    "a certified recall, with units": lambda: choose(binary(unit="patient"), require="recall>=0.8"),
    "a certificate with weights": lambda: certified(partial(binary, weight="amount")),
    "a certificate with negatives kept": lambda: choose(
        binary(negatives_kept=0.5), require=["fpr <= 0.2", "recall >= 0.7"]
    ),
    "no guarantee": lambda: certified(binary, confidence=None),
    "too few rows to certify": lambda: choose(binary(), require="recall >= 0.99"),
    "fixed costs": lambda: choose(binary(prevalence=0.05), cost_fp=1, cost_fn=10),
    "a cost for each row": lambda: costed(binary),
    "a budget of rows": lambda: choose(binary(), budget=50),
    "a share as budget": lambda: choose(binary(), "f1", budget="20%"),
    "a cut from a curve": lambda: choose(in_batches(Curve, truth="label", score="score"), "youden"),
    "a cut for one class": lambda: choose(pets(positive="bird")),
    "a cut for each label": lambda: choose(articles()),
    "a cut that holds in every country": lambda: choose(
        binary(), require="recall >= 0.6", by="country"
    ),
    "a country that falls short": lambda: choose(binary(), require="recall >= 0.96", by="country"),
    "a cut for each country": lambda: choose(binary(), require="recall >= 0.85", per="country"),
    "a budget shared among countries": lambda: choose(binary(), budget=50, per="country"),
    "a review band": lambda: choose(binary(), require="fpr <= 0.1, recall >= 0.9", review=True),
    "a review band, rechecked": lambda: evaluate(
        binary(), threshold=choose(binary(), budget="20%", review=True)
    ),
    "abstention": lambda: choose(pets(), require="accuracy >= 0.8", review=True),
    "a loaded cut": lambda: Cut.load("cut.json"),
}

_COMPARE = {
    "rankings": lambda: compare(binary(), weak()),
    "a failed gate": lambda: gated(binary),
    "a gate in slices": lambda: compare(
        weak(), binary(), threshold=[0.6, 0.5], by="country", max_drop=0.02
    ),
    "an undecided gate, with weights and units": lambda: compare(
        *(weak(score=s, name=s, weight="amount", unit="patient") for s in ("score", "coarse")),
        threshold=Cut.load("cut.json"),
        max_drop=0.001,
    ),
    "several candidates": lambda: compare(binary(), weak(), weak(score="margin", name="margin")),
    "a candidate with gaps": lambda: compare(
        *(weak(score=s, name=s, drop_missing=True) for s in ("score", "gaps")), max_drop=0.05
    ),
    "models of many classes": lambda: compare(
        pets(predicted="answer"), pets(predicted="guess", name="guess")
    ),
    "models of many labels": lambda: compare(
        articles(), articles(name="stricter"), threshold=[0.5, {"news": 0.7, "sport": 0.6}]
    ),
}

_COMMANDS = [
    "evaluate binary.csv --truth kind --positive spam --threshold 0.3 --by country",
    "evaluate binary.csv --by amount --by country+margin:2 --unit patient",
    "evaluate binary.csv --by amount:fortnight",
    "evaluate binary.csv --scan country --scan amount --scan weak --json",
    "evaluate binary.csv --scan --unit patient",
    "compare binary.csv --score score --score weak --scan country",
    "evaluate unlabelled.csv --truth-file truth.csv --id id --require recall>=0.99 --markdown",
    "evaluate binary.csv --score gaps --drop-missing --cut cut.json --json",
    "evaluate pets.csv --score cat --score dog --score bird=bird",
    "choose binary.csv --require precision>=0.8 --negatives-kept 50%",
    "choose binary.csv --require recall>=0.999 -o none.json",
    "compare binary.csv weak.csv --id id --threshold 0.5 --by country --max-drop 2%",
    "compare binary.csv --score score --score coarse --markdown",
    "sample binary.csv --size 100 --threshold 0.5 --guide weak",
    "sample binary.csv --score score --score weak --size 20 --json",
    "evaluate binary.csv --mistakes 4 --show country --show amount",
    "compare binary.csv weak.csv --id id --threshold 0.5 --mistakes 4 --show country --markdown",
]

_REFUSED_CALLS = {
    "no truth": lambda: Predictions(score=[0.1, 0.9]),
    "no output": lambda: Predictions(truth=[0, 1]),
    "no rows": lambda: Predictions(truth=[], score=[]),
    "unequal lengths": lambda: Predictions(truth=[0, 1, 1], score=[0.1, 0.9]),
    "a missing score": lambda: binary(score="gaps"),
    "a missing truth": lambda: Predictions(truth=[0, None], score=[0.1, 0.9]),
    "text as scores": lambda: binary(score="kind"),
    "scores as labels": lambda: evaluate(binary(predicted="score")),
    "a misspelled column": lambda: binary(score="scroe"),
    "no positive": lambda: evaluate(binary(truth="kind")),
    "an absent positive": lambda: evaluate(binary(truth="kind", positive="eggs")),
    "one score for three classes": lambda: evaluate(pets(score="cat")),
    "a class with no score": lambda: evaluate(pets(score=["cat", "dog"])),
    "a class that is not listed": lambda: evaluate(pets(predicted="answer", classes=KINDS[:2])),
    "a negative weight": lambda: binary(weight="margin"),
    "two declarations of sampling": lambda: binary(negatives_kept=0.1, prevalence=0.1),
    "a prevalence above 1": lambda: binary(prevalence=5),
    "indexes in different orders": lambda: Predictions(truth=BINARY.label, score=BINARY.weak[::-1]),
    "an unknown metric": lambda: evaluate(binary(), metric="f2"),
    "an unreadable requirement": lambda: evaluate(binary(), require="recall is high"),
    "a requirement at a tuned threshold": lambda: evaluate(
        binary(score="margin"), require="recall >= 0.5"
    ),
    "a confidence of 95": lambda: evaluate(binary(), confidence=95),
    "a threshold of NaN": lambda: evaluate(binary(), threshold=np.nan),
    "a threshold for labels": lambda: evaluate(binary(predicted="answer"), threshold=0.5),
    "a threshold for many classes": lambda: evaluate(pets(), threshold=0.5),
    "a label with no threshold": lambda: evaluate(articles(), threshold={"news": 0.5}),
    "slices of a curve": lambda: evaluate(Curve(truth=[0, 1], score=[0.1, 0.9]), by="country"),
    "choosing from labels": lambda: choose(binary(predicted="answer")),
    "choosing from one class": lambda: choose(binary(BINARY[BINARY.label == 1])),
    "one cost": lambda: choose(binary(), cost_fp=1),
    "a negative budget": lambda: choose(binary(), budget=-5),
    "one model": lambda: compare(binary()),
    "three thresholds for two models": lambda: compare(binary(), weak(), threshold=[0.1, 0.2, 0.3]),
    "different truths": lambda: compare(binary(), weak(truth="answer")),
    "an id that one model lacks": lambda: compare(binary(id="id"), weak(BINARY[5:], id="id")),
    "a repeated id": lambda: compare(binary(id="patient"), weak(BINARY[::-1], id="patient")),
}

_REFUSED_COMMANDS = [
    "evaluate absent.csv",
    "evaluate empty.csv",
    "evaluate header.csv",
    "evaluate short.csv",
    "evaluate long.csv",
    "evaluate quote.csv",
    "evaluate repeated.csv",
    "evaluate headers.csv",
    "evaluate totals.csv",
    "evaluate percent.csv",
    "evaluate spellings.csv",
    "evaluate broken.jsonl",
    "evaluate cp1251.csv",
    "evaluate cut_off.csv.gz",
    "evaluate truth.csv",
    "evaluate binary.csv --score gaps",
    "evaluate binary.csv binary.csv",
    "evaluate binary.csv --sheet first",
    "evaluate binary.xlsx --sheet absent",
    "evaluate binary.csv --cut future.json",
    "evaluate binary.csv --memory-limit plenty",
    "evaluate unlabelled.csv --truth-file truth.csv",
    "compare binary.csv weak.csv",
]

RECORDED = {
    "evaluate": _EVALUATE,
    "choose": _CHOOSE,
    "compare": _COMPARE,
    "commands": {line: line for line in _COMMANDS},
    "refusals": _REFUSED_CALLS | {line: line for line in _REFUSED_COMMANDS},
}
"""Each topic's jobs, by name."""

_SOURCES = {
    "a dict": lambda **roles: binary(BINARY.to_dict("list"), **roles),
    "Polars": lambda **roles: binary(pl.from_pandas(BINARY), **roles),
    "Arrow": lambda **roles: binary(pa.table(BINARY), **roles),
    "shuffled rows": partial(binary, BINARY.sample(frac=1, random_state=0)),
    "cp1251.csv": partial(binary, "cp1251.csv", encoding="cp1251"),
    "several files": partial(binary, ["part1.csv", "part2.parquet"]),
    "a truth file": partial(binary, "unlabelled.csv", truth_file="truth.csv", id="id"),
    "Dask": lambda **roles: binary(dd.from_pandas(BINARY, npartitions=3), **roles),
} | {
    path: partial(binary, path)
    for path in (
        *(f"binary.{suffix}" for suffix in ("csv", "csv.gz", "parquet", "jsonl", "xlsx")),
        *("semicolons.csv", "utf16.tsv", "windows.csv", "titled.csv", "folder", "part?.*"),
    )
}
_AT_ANY_SIZE = {
    "scores in slices": sliced,
    "weights": weighted,
    "a certified precision": certified,
    "a cost for each row": costed,
    "a failed gate": gated,
}


def _from_elsewhere():
    for place, model in _SOURCES.items():
        yield "scores in slices", place, partial(sliced, model)
    for name, job in _AT_ANY_SIZE.items():
        yield name, "disk", partial(job, _SOURCES["binary.parquet"], **ON_DISK)
        if job is not sliced:
            yield name, "Dask", partial(job, _SOURCES["Dask"])
            yield name, "a truth file", partial(job, _SOURCES["a truth file"])
    yield "weights", "a truth file on disk", partial(weighted, _SOURCES["a truth file"], **ON_DISK)
    for suffix in ("csv", "parquet", "jsonl"):
        path = f"pets.{suffix}"
        yield "classes by score", path, lambda path=path: evaluate(pets(path))
        yield "classes by label", path, lambda path=path: evaluate(pets(path, predicted="answer"))
    for path in ("articles.parquet", "articles.jsonl"):
        yield "many labels", path, lambda path=path: evaluate(articles(path))


def _joined(**running):
    models = binary("binary.csv", id="id"), weak("weak.csv", score="score", id="id")
    return compare(*models, **running)


REPEATED = {(name, place): job for name, place, job in _from_elsewhere()} | {
    ("scores in slices", "arrays"): lambda: evaluate(
        binary(None, truth=BINARY.label.to_numpy(), score=BINARY.score.to_numpy()),
        by={"country": BINARY.country.to_numpy()},
    ),
    ("labels", "lists"): lambda: evaluate(
        binary(None, truth=BINARY.label.tolist(), predicted=BINARY.answer.tolist())
    ),
    ("labels", "disk"): lambda: evaluate(binary("binary.csv", predicted="answer"), **ON_DISK),
    ("units", "binary.csv"): lambda: evaluate(binary("binary.csv", unit="patient")),
    ("negatives kept", "disk"): lambda: evaluate(
        binary("binary.csv", negatives_kept=0.1), **ON_DISK
    ),
    ("best F1", "disk"): lambda: choose(binary("binary.csv"), **ON_DISK),
    ("rankings", "an id join"): _joined,
    ("rankings", "an id join on disk"): partial(_joined, **ON_DISK),
    ("classes by label", "disk"): lambda: evaluate(pets("pets.csv", predicted="answer"), **ON_DISK),
    ("classes by label", "Dask"): lambda: evaluate(
        pets(dd.from_pandas(PETS, npartitions=2), predicted="answer")
    ),
    ("classes by score", "a matrix"): lambda: evaluate(
        pets(None, truth=PETS.label, score=PETS[KINDS].to_numpy(), classes=KINDS)
    ),
    ("many labels", "matrices"): lambda: evaluate(
        articles(
            None,
            truth=ARTICLES[[*_MARKS.values()]].to_numpy(),
            score=ARTICLES[TOPICS].to_numpy(),
            classes=TOPICS,
        )
    ),
    ("many labels", "0/1 columns"): lambda: evaluate(articles("articles.csv", truth=_MARKS)),
    ("many labels", "separated tags"): lambda: evaluate(
        articles("separated.csv", tag_separator="|")
    ),
}
"""Jobs that must match a recorded one, by its name and where their rows come from."""
