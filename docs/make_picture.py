"""Draw the README's picture: python docs/make_picture.py"""

from pathlib import Path

import cutline

cut = cutline.choose(cutline.Predictions(cutline.demo_file()))
cut.save_plots(Path(__file__).with_name("digits.png"), "thresholds", "pr", "confusion", dpi=116)
