"""The list of mistakes, if one was asked for."""

from dataclasses import dataclass
from typing import Any

from cutline.analysis.mistakes.listing import Mistakes
from cutline.analysis.sections.section import Section
from cutline.render.document import Block


@dataclass(frozen=True, eq=False)
class MistakesSection(Section):
    mistakes: Mistakes

    def to_dict(self) -> dict[str, Any]:
        return self.mistakes.to_dict()

    def blocks(self) -> list[Block]:
        return self.mistakes.blocks()
