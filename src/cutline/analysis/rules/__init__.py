"""The ways in which a model's output becomes an answer."""

from collections.abc import Mapping
from typing import Any

from cutline.analysis.rules.abstention import Abstention
from cutline.analysis.rules.band import ReviewBand
from cutline.analysis.rules.group_thresholds import GroupThresholds
from cutline.analysis.rules.label_thresholds import LabelThresholds
from cutline.analysis.rules.rule import SavedRule
from cutline.analysis.rules.threshold import Threshold

SAVED_RULES = {rule.kind: rule for rule in (Abstention, ReviewBand, GroupThresholds)}


def saved_rule(stored: Mapping[str, Any]) -> SavedRule:
    """That of a cut file. The two that version 1 had are saved without a kind."""
    if "rule" not in stored:
        return (LabelThresholds if stored.get("labels") else Threshold).from_dict(stored)
    if stored["rule"] not in SAVED_RULES:
        raise ValueError("its kind of rule is unknown")
    return SAVED_RULES[stored["rule"]].from_dict(stored)
