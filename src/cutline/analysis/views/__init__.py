"""What each result says and shows, for `render` to draw.

Every run prints a document, so only `charts` and `sliders` import what pictures and pages need.
"""
