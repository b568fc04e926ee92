"""Print the tables of docs/simulations.md."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec

from benchmarks.harness import print_table
from benchmarks.simulate import (
    comparisons,
    curves,
    decisions,
    gaps,
    guarantees,
    intervals,
    operating,
    probabilities,
    samples,
    scans,
    verdicts,
)


def coverage_row(name, draws):
    scenario = intervals.SCENARIOS[name]
    draws = round(draws * scenario.effort)
    found = intervals.coverage(scenario, draws)
    kinds = {"average_precision": [], "roc_auc": [], "": []}
    for metric, share in found.items():
        next(shares for kind, shares in kinds.items() if metric.endswith(kind)).append(share)
    worst = [f"{min(kinds[kind]):.1%}" if kinds[kind] else "" for kind in sorted(kinds)]
    return [name, f"{draws:,}", *worst]


def width_row(setting, draws):
    return [*map(str, setting), f"{intervals.width_against_delong(*setting, draws // 40):.2f}x"]


def guarantee_row(name, draws):
    scenario = guarantees.SCENARIOS[name]
    draws = round(draws * scenario.effort)
    mapie = scenario.against_mapie and find_spec("mapie") is not None
    found = guarantees.outcomes(scenario, draws, mapie=mapie)
    misses = (f"{found[kind].missed:.1%}" for kind in ("empirical", "certified"))
    recalls = (
        f"{found[kind].recall:.3f}" if kind in found else "" for kind in ("certified", "mapie")
    )
    return [", ".join(scenario.require), name, f"{draws:,}", *misses, *recalls]


def more_rows_row(name, draws):
    scenario = guarantees.SHORTFALLS[name]
    shares = guarantees.more_rows(scenario, draws // 4)
    return [", ".join(scenario.require), name, *(f"{share:.0%}" for share in shares)]


def verdict_row(name, draws):
    setting = verdicts.SETTINGS[name]
    draws = round(draws * setting.effort / 2)
    return [
        name,
        f"{draws:,}",
        *(f"{max(x.values()):.1%}" for x in verdicts.errors(setting, draws)),
    ]


def optimism_row(positives, draws):
    return [
        f"{positives:,}",
        *(f"{excess:+.3f}" for excess in guarantees.optimism(positives, draws)),
    ]


def alarm_row(setting, draws):
    found = comparisons.false_alarms(*setting, draws)
    areas = [found.pop("average_precision"), found.pop("roc_auc")]
    return [*map(str, setting), *(f"{share:.1%}" for share in (max(found.values()), *areas))]


def gate_row(name, draws):
    gate = comparisons.GATES[name]
    draws = round(draws * gate.effort)
    return [
        name,
        f"{gate.max_drop:g}",
        f"{draws:,}",
        f"{comparisons.failure_rate(gate, draws):.1%}",
    ]


METRIC_KINDS = ["Worst count metric", "Average precision", "ROC AUC"]
TABLES = {
    "coverage": (["Setting", "Draws", *METRIC_KINDS], coverage_row, intervals.SCENARIOS),
    "width": (
        ["AUC", "Prevalence", "Width against DeLong's"],
        width_row,
        [(0.75, 0.5), (0.9, 0.5), (0.9, 0.05), (0.98, 0.5), (0.98, 0.05)],
    ),
    "guarantees": (
        [
            "Requirement",
            "Setting",
            "Draws",
            "Uncertified misses",
            "Certified misses",
            "Recall kept",
            "MAPIE's recall",
        ],
        guarantee_row,
        guarantees.SCENARIOS,
    ),
    "more": (
        ["Requirement", "Setting", "Refusals with a number", "Certified with those rows"],
        more_rows_row,
        guarantees.SHORTFALLS,
    ),
    "groups": (decisions.GROUPS_HEADER, decisions.groups_row, decisions.GROUPS),
    "reviews": (decisions.REVIEWS_HEADER, decisions.reviews_row, decisions.REVIEWS),
    "mapie": (decisions.MAPIE_HEADER, decisions.mapie_row, decisions.AGAINST_MAPIE),
    "verdicts": (
        ["Setting", "Draws", "Requirement passes", "Gate passes", "Gate fails"],
        verdict_row,
        verdicts.SETTINGS,
    ),
    "operating": (
        ["Setting", "Draws", "Worst coverage", "Widest", "Worst false alarms"],
        operating.row,
        operating.SETTINGS,
    ),
    "best": (
        ["Setting", "Draws", "The best is marked", "Models marked"],
        operating.best_row,
        operating.FIELDS,
    ),
    "tuning": (
        ["Positives", "Tuned F1 too high by", "Cross-fitted F1 too high by"],
        optimism_row,
        [10, 30, 100, 1000],
    ),
    "alarms": (
        ["Positives", "Prevalence", *METRIC_KINDS],
        alarm_row,
        [(10, 0.1), (30, 0.5), (30, 0.02), (300, 0.1)],
    ),
    "gate": (["Setting", "Allowed drop", "Draws", "Gate fails"], gate_row, comparisons.GATES),
    "curves": (curves.HEADER, curves.row, curves.SETTINGS),
    "gaps": (gaps.HEADER, gaps.row, gaps.SETTINGS),
    "probabilities": (probabilities.HEADER, probabilities.row, probabilities.SETTINGS),
    "scan_noise": (["Setting", "Draws", "Reports anything"], scans.noise_row, scans.NOISE),
    "scan_planted": (
        ["Planted", "Draws", "Comes first", "Another slice is reported"],
        scans.planted_row,
        scans.PLANTED,
    ),
    "scan_reach": (
        ["Setting", "Draws", "Stated miss rate", "Found at that rate"],
        scans.reach_row,
        scans.REACHES,
    ),
    "samples": (samples.HEADER, samples.row, samples.SETTINGS),
    "sample-guarantees": (samples.GUARANTEE_HEADER, samples.guarantee_row, samples.GUARANTEES),
    "sample-pairs": (samples.PAIR_HEADER, samples.pair_row, samples.PAIRS),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)}; all by default")
    parser.add_argument("--draws", type=int, default=2000)
    arguments = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        for table in arguments.tables or TABLES:
            header, row, settings = TABLES[table]
            print_table(header, pool.map(partial(row, draws=arguments.draws), settings))
