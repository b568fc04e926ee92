"""Work out everything a slider shows, so that the page's script only has to look it up."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cutline.formulas.counts import Counts
from cutline.render.page.pictures import Picture, themed
from cutline.render.page.slider import Slider, Stop
from cutline.render.text import count_text, printable


@dataclass(frozen=True)
class Marker:
    """A ring or a vertical line that a slider moves over one picture."""

    picture: str
    color: str
    is_rule: bool


@dataclass(frozen=True)
class Control:
    """A slider, with its stops from the lowest threshold to the highest."""

    slider: Slider
    start: int
    texts: dict[str, list[str]]
    """For each field of the readout, its text at each stop."""
    markers: list[Marker]
    places: list[list[str | None]]
    """For each marker, its place at each stop."""

    @property
    def color(self) -> str:
        """That of the model's own line, where the charts show several models."""
        return next((mark.color for mark in self.markers if not mark.is_rule), "var(--blue)")

    @classmethod
    def of(cls, slider: Slider, pictures: Sequence[Picture]) -> "Control":
        stops = sorted(slider.stops, key=lambda stop: stop.threshold)
        thresholds = np.array([stop.threshold for stop in stops], dtype=np.float64)
        counts = Counts(*np.array([stop.counts for stop in stops]).T)
        tracks = [
            (picture, track)
            for picture in pictures
            for track in picture.panel.tracks
            if track.model == slider.name
        ]
        readouts = [_readout(stop) for stop in stops]
        return cls(
            slider,
            start=stops.index(slider.stops[slider.start]),
            texts={field: [printable(row[field]) for row in readouts] for field in readouts[0]},
            markers=[Marker(on.key, themed(track.color), track.is_rule) for on, track in tracks],
            places=[on.places(track, thresholds, counts) for on, track in tracks],
        )


def _readout(stop: Stop) -> dict[str, str]:
    fields = {"threshold": stop.text}
    fields |= {cell: count_text(count) for cell, count in stop.counts._asdict().items()}
    for row, (value, interval) in enumerate(stop.metrics.values()):
        fields |= {f"value{row}": value, f"interval{row}": interval}
    return fields
