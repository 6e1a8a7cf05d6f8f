"""Computed prose and captioned figures, as outputs that both the book and JupyterLab render."""

from __future__ import annotations

import base64
import inspect
import io
import math
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from vinfo.measures.estimate import Estimate

_PIXELS_AN_INCH = 100
_OVERSAMPLING = 2  # Sharp on dense screens.


def say(markdown: str) -> None:
    """Show Markdown, with `$…$` mathematics, as prose: the way to put a computed number in a sentence."""
    from IPython.display import display

    text = inspect.cleandoc(markdown)
    display({"text/markdown": text, "text/plain": text}, raw=True)


def show(figure: Figure, *, caption: str, alt: str) -> None:
    """Show a figure once, above its Markdown `caption`. `alt` describes it to someone who cannot see it."""
    import matplotlib.pyplot as plt
    from IPython.display import display

    png = io.BytesIO()
    # An opaque white ground keeps black labels legible in a dark theme.
    figure.savefig(png, format="png", dpi=_PIXELS_AN_INCH * _OVERSAMPLING, facecolor="white")
    plt.close(figure)  # Otherwise the notebook draws it again at the end of the cell.
    width = round(figure.get_figwidth() * _PIXELS_AN_INCH)
    display(
        {"image/png": base64.b64encode(png.getvalue()).decode(), "text/plain": alt},
        metadata={"image/png": {"alt": alt, "width": width}},
        raw=True,
    )
    say(caption)


def rounded(table: pd.DataFrame, decimals: int) -> pd.DataFrame:
    """The numbers of `table` as text, with a blank where a measure does not apply."""
    return table.map(lambda number: "" if math.isnan(number) else f"{number:z,.{decimals}f}")


def brief(estimate: Estimate) -> str:
    """A value and its 95% interval, for a table whose note says once what the intervals cover."""
    low, high = estimate.interval()
    return f"{estimate.bits:z.3f} ({low:z.3f}, {high:z.3f})"


def literal(text: object) -> str:
    """Markdown that shows `text` as it is: for a word, a label or a file's name inside `say` or a caption."""
    if isinstance(text, list):  # Such as several baselines.
        return " and ".join(map(literal, text))
    line = " ".join(str(text).split())
    fence = "`" * (1 + max((len(run) for run in re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}"
