"""The sections of a report, in the order in which they are shown. Its slices come after them."""

from cutline.analysis.measures.job import Job
from cutline.analysis.sections.by_class import ClassesSection
from cutline.analysis.sections.calibration import CalibrationSection
from cutline.analysis.sections.origin import OriginSection
from cutline.analysis.sections.review import ReviewSection
from cutline.analysis.sections.section import Findings, Section
from cutline.analysis.sections.sweep import CurveSection
from cutline.analysis.sections.two_classes import MatrixSection
from cutline.analysis.sections.verdict import VerdictSection

SECTIONS: tuple[type[Section], ...] = (
    VerdictSection,
    ReviewSection,
    OriginSection,
    CurveSection,
    MatrixSection,
    ClassesSection,
    CalibrationSection,
)


def findings_of(job: Job, by: str | None = None) -> Findings:
    card = job.scorecard(by)
    sections = (kind.of(job, card) for kind in SECTIONS)
    return Findings(card, tuple(section for section in sections if section is not None))
