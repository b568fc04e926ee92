"""Print the requirements in pyproject.toml, each pinned to its lower bound."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
for requirement in project["dependencies"] + extras["dask"] + extras["sklearn"] + extras["test"]:
    # Without Playwright the slow tests in a browser are skipped.
    if not requirement.startswith(("cutline", "playwright")):
        print(requirement.replace(">=", "==", 1))
