"""The decision rule, and where it came from."""

from typing import Any

from cutline.analysis.measures.wording import columns_used
from cutline.analysis.sections.section import Section
from cutline.render.document import Block

_ORIGINS = {
    "default": "No threshold was given and the scores lie in [0, 1], so they are cut at 0.5.",
    "best_f1": "No threshold was given and some scores lie outside [0, 1], so they are cut where "
    "F1 is best on these rows. That flatters the counts a little, but not the areas.",
    "labels": "The counts come from the predicted labels, and the areas from the scores.",
    "top_score": "Each row is given its top-scoring class.",
}


class OriginSection(Section):
    def to_dict(self) -> dict[str, Any]:
        return self.card.decision.rule.to_dict()

    def blocks(self) -> list[Block]:
        decision = self.card.decision
        model = self.card.layout.models[decision.model]
        origin = _ORIGINS.get(decision.origin) if model.score_range else None
        if decision.origin == "default" and model.logits is not None:
            origin = "No threshold was given, so the log-odds are cut at 0, a probability of 0.5."
        return [*filter(None, [origin]), *columns_used([model])]

    def notes(self) -> list[str]:
        return list(self.card.decision.notes)
