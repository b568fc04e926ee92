"""Small documents, sweeps and sliders for the rendering tests."""

from dataclasses import replace

import numpy as np

from cutline.formulas.counts import Counts, precision, recall
from cutline.formulas.registry import TABULATED
from cutline.render import charts
from cutline.render.document import Document, Matrix, Table
from cutline.render.page import Slider

HOSTILE = ["</script>", "$5 to $10_^", "[red]", "=1+1", "\x1b[31mred", "Привет", "中文标签", "_x"]

DOCUMENT = Document(
    title="preds.csv: 450 rows, 10.0% positive",
    headline="At threshold 0, precision is 0.947 and recall is 0.800.",
    blocks=[
        Matrix("Confusion matrix", ["ham", "spam"], [["403", "2"], ["9", "36"]]),
        Table(
            "Metrics",
            ["Metric", "Value", "95% interval", "Meaning"],
            [
                ["Precision", "0.947", "0.823 to 0.994", "flagged rows that are positive"],
                ["Recall", "0.800", "0.654 to 0.904", "positives that are flagged"],
            ],
            align="lrll",
            caption="Exact intervals",
            asides=1,
        ),
        "Always answering ham would be right 90.0% of the time.",
    ],
    notes=["There are few positives."],
    tone="good",
)


def document_of(text):
    """A document with the text in every place that can hold some."""
    table = Table(text, [text, "n"], [[text, "1"]], "lr", caption=text)
    matrix = Matrix(text, [text, "other"], [["1", "2"], ["3", "4"]])
    return Document(text, text, [table, matrix, text], notes=[text])


def counts_at(sweep, index):
    return Counts(*(cells[index].item() for cells in sweep.counts()))


def point_at(sweep, index):
    counts, threshold = counts_at(sweep, index), float(sweep.thresholds[index])
    around = [(0.9 * rate(counts), 0.7 * rate(counts) + 0.3) for rate in (precision, recall)]
    return charts.Point(threshold, counts, f"{threshold:.3g}", *around)


def make_sweep(name="", rows=300, separation=2.0):
    random = np.random.default_rng(rows)
    truth = np.arange(rows) % 5 == 0
    scores = random.normal(truth * separation)
    order = np.argsort(-scores)
    sweep = charts.Sweep(
        scores[order], np.cumsum(truth[order]), np.cumsum(~truth[order]), name, 0.812, 0.934
    )
    return replace(sweep, cut=point_at(sweep, rows // 5), knee=point_at(sweep, rows // 8))


def make_slider(sweep, stride=1, **options):
    """A slider that starts at the sweep's cut."""
    stops = slice(None, None, stride)
    scores, counts = sweep.thresholds[stops], Counts(*(cell[stops] for cell in sweep.counts()))
    values = {metric.title: metric.formula(counts) for metric in TABULATED[:7]}
    metrics = {
        title: ([f"{v:.3f}" for v in each], [f"{0.9 * v:.3f} to 1.000" for v in each])
        for title, each in values.items()
    }
    above = np.append(sweep.thresholds[1:], -np.inf)[stops]
    start = sweep.thresholds.size // 5 // stride
    command = f"cutline evaluate {sweep.name or 'preds.csv'} --threshold {{}}"
    shown = np.array(scores.tolist(), object)
    return Slider(shown, scores, above, counts, metrics, start, command, sweep.name, **options)


def make_matrix(labels):
    random = np.random.default_rng(0)
    size = len(labels)
    errors = random.poisson(6, (size, size)) * (random.random((size, size)) < 3 / size)
    return charts.MatrixChart(labels, errors + np.diag(random.integers(20, 200, size)))


def sweep_charts(sweep):
    """Every chart that can be drawn from one model's scores."""
    return [
        charts.ThresholdChart(sweep),
        charts.PrecisionRecallChart([sweep]),
        charts.RocChart([sweep]),
        charts.ScoreChart(sweep),
        charts.CostChart(sweep, lambda counts: counts.dot(Counts(fp=10, fn=50))),
    ]


def hostile_charts():
    sweeps = [make_sweep(name, separation=0.4 * i) for i, name in enumerate(HOSTILE[::-1], 1)]
    dots = [charts.Dot(name, 0.1 * i, 0.1 * i - 0.2, 0.9) for i, name in enumerate(HOSTILE)]
    return [
        charts.PrecisionRecallChart(sweeps, title=HOSTILE[1]),
        charts.ScoreChart(sweeps[0], positive=HOSTILE[1], negative=HOSTILE[6], title=HOSTILE[0]),
        charts.DotChart(dots, axis=HOSTILE[1], title=HOSTILE[6], limit=charts.Guide(0, HOSTILE[1])),
        make_matrix(HOSTILE),
    ]
