"""Work out everything a slider shows, so that the page's script only has to look it up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.render.charts import Slider
from cutline.render.page.packing import packed, packed_numbers
from cutline.render.page.pictures import Picture, themed
from cutline.render.plots.panel import Track
from cutline.render.text import count_text
from cutline.summaries.thresholds import threshold_text


@dataclass(frozen=True)
class Control:
    slider: Slider
    texts: dict[str, Sequence[str]]
    """For each field of the readout, its text at each stop."""
    markers: list[tuple[Picture, Track]]
    """The rings and vertical lines that it moves, each over one picture."""
    places: list[list[str]]
    """For each marker, its place at each stop."""

    @classmethod
    def of(cls, slider: Slider, pictures: Sequence[Picture]) -> "Control":
        texts: dict[str, Sequence[str]] = {"threshold": [*map(threshold_text, slider.thresholds)]}
        for cell, counts in slider.counts._asdict().items():
            texts[cell] = [*map(count_text, counts.tolist())]
        for row, (values, intervals) in enumerate(slider.metrics.values()):
            texts |= {f"value{row}": values, f"interval{row}": intervals}
        markers = [
            (picture, track._replace(color=themed(track.color)))
            for picture in pictures
            for track in picture.panel.tracks
            if track.model == slider.name
        ]
        thresholds = slider.thresholds.astype(np.float64)
        places = [picture.places(track, thresholds, slider.counts) for picture, track in markers]
        return cls(slider, texts, markers, places)

    @property
    def threshold(self) -> str:
        """The result's own, if it has one."""
        return "" if self.slider.caveat else self.texts["threshold"][self.slider.start]

    @property
    def color(self) -> str:
        """That of the model's own line, where the charts show several models."""
        return next((track.color for _, track in self.markers if not track.is_rule), "var(--blue)")

    @property
    def data(self) -> dict[str, Any]:
        """What `slider.js` reads."""
        slider = self.slider
        return {
            "texts": {field: packed(texts) for field, texts in self.texts.items()},
            "places": [*map(packed, self.places)],
            "tp": packed_numbers(slider.counts.tp),
            "fp": packed_numbers(slider.counts.fp),
            "highest": packed_numbers(slider.highest),
            "above": None if slider.is_complete else packed_numbers(slider.above),
        }
