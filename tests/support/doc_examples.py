"""The examples of the integrations guide need optional libraries, so each is run by its adapter's tests."""

import re
from pathlib import Path

GUIDE = Path(__file__).parents[2] / "docs" / "guides" / "integrations.md"


def example(heading, fence="py"):
    section = GUIDE.read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.search(f"```{fence}\n(.*?)```", section, re.DOTALL)[1]
