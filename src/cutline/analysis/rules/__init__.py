"""The ways in which a model's output becomes an answer."""

from cutline.analysis.rules.abstention import Abstention
from cutline.analysis.rules.band import ReviewBand
from cutline.analysis.rules.group_thresholds import GroupThresholds
from cutline.analysis.rules.label_thresholds import LabelThresholds
from cutline.analysis.rules.rule import SavedRule
from cutline.analysis.rules.threshold import Threshold

SAVED_RULES: tuple[type[SavedRule], ...] = (
    Abstention,
    ReviewBand,
    GroupThresholds,
    LabelThresholds,
    Threshold,
)
"""The rules that a cut file may hold. The first that recognises a file reads it."""
