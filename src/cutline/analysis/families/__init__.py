"""The ways to work out metrics from rows. A metric's record names one of these."""

from cutline.analysis.families.at_target import OperatingPoints
from cutline.analysis.families.binary_counts import BinaryCounts
from cutline.analysis.families.binary_ranking import BinaryRanking
from cutline.analysis.families.class_counts import ClassCounts
from cutline.analysis.families.class_ranking import ClassRanking
from cutline.analysis.families.family import Family
from cutline.analysis.families.means_of_rows import MeansOfRows
from cutline.analysis.families.miscalibration import Miscalibration
from cutline.analysis.families.partial_area import PartialAreas
from cutline.analysis.families.reviews import Reviews
from cutline.formulas.registry import FamilyName

FAMILIES: dict[FamilyName, type[Family]] = {
    "counts": BinaryCounts,
    "class counts": ClassCounts,
    "ranking": BinaryRanking,
    "class ranking": ClassRanking,
    "at target": OperatingPoints,
    "partial area": PartialAreas,
    "means": MeansOfRows,
    "calibration": Miscalibration,
    "reviews": Reviews,
}
