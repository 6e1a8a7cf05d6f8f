"""A table of results for a reader: its title, its cells, its best layers, and the same as LaTeX."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from vinfo.measures.estimate import NOT_DETECTED

_MOST_NAMED = 16
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
    | dict.fromkeys("\n\r\t", " ")
)
_HEADINGS = {"v_entropy": r"$\mathcal{V}$-entropy", "auroc": "AUROC", "f1": "F1", "r2": "$R^2$"}


def varying(table: pd.DataFrame, *columns: str) -> list[str]:
    """Those of the columns in which the rows differ, and which must therefore be named."""
    return [name for name in columns if table[name].nunique() > 1]


def title(table: pd.DataFrame) -> str:
    """What was measured, in a sentence or two."""
    model, corpus, split, baseline, family, site, readout = (
        ", ".join(table[name].unique())
        for name in ("model", "corpus", "split", "baseline", "family", "site", "readout")
    )
    model += f" ({readout} token)" * (readout in ("first", "last")) + f" at {site}" * (site != "residual")
    protocol = ", the paper's training protocol" * ("paper" in set(table["protocol"]))
    mean = f", the mean of {seeds} seeds" if (seeds := table["seed"].nunique()) > 1 else ""
    return (
        f"{model} on {corpus} ({split}), baseline {baseline}, {family} probes{protocol}{mean}. "
        "Entropies, information and codelengths are in bits."
    ) + f" * is {NOT_DETECTED}." * (NOT_DETECTED in set(table["note"]))


def interval_note(table: pd.DataFrame) -> str:
    """What the table's intervals cover."""
    rows = table.dropna(subset="low")
    if rows.empty:
        return ""
    if rows["measure"].str.startswith(("online", "evidence")).any():
        return "Brackets hold the least and the greatest of the seeds' values."
    partial = rows["training_se"].isna()
    if partial.any():
        which = "" if partial.all() else " in some rows"
        return f"The 95% intervals{which} cover the evaluation rows alone, and not the error of fitting."
    return "The 95% intervals cover the draw of the training rows and of the evaluation rows."


def cell(row: Any, with_interval: bool = True, digits: int = 3) -> str:
    """A row's value as text, such as `0.271 [0.250, 0.293]`. A star marks what was not detected."""
    value, low, high = (
        f"{x:z,.0f}" if abs(x) >= 100 else f"{x:z.{digits}f}" for x in (row.value, row.low, row.high)
    )
    value = "0*" if row.note == NOT_DETECTED else value
    return "" if pd.isna(row.value) else value + f" [{low}, {high}]" * (with_interval and pd.notna(row.low))


def verdict(subject: str, best: Sequence[Any]) -> str:
    """Which layers, or pairs of a layer and a head, cannot be told from the best."""
    if not best:
        return f"{subject}: no layer is detected to add to the baseline. More training rows might find one."
    if isinstance(best[0], tuple):
        names = "; ".join(f"layer {layer} head {head}" for layer, head in best[:_MOST_NAMED])
        names += f"; and {len(best) - _MOST_NAMED} more" * (len(best) > _MOST_NAMED)
    else:
        names = f"layer{'s' * (len(best) > 1)} {', '.join(map(str, best))}"
    where = "among" if len(best) > 1 else "at"
    return f"{subject}: with 95% confidence, conditional information is greatest {where} {names}."


def escaped(text: object) -> str:
    """Text that LaTeX prints as it is."""
    return str(text).translate(_ESCAPES)


def booktabs(lines: Sequence[Sequence[str]], caption: str, text_columns: int) -> str:
    """A table of cells that are LaTeX already, headings first. The first `text_columns` are flush left."""
    head, *body = (" & ".join(line) + " \\\\\n" for line in lines)
    return rf"""% Needs \usepackage{{booktabs}}
\begin{{table*}}
\centering\small
\begin{{tabular}}{{{("l" * text_columns).ljust(len(lines[0]), "r")}}}
\toprule
{head}\midrule
{"".join(body)}\bottomrule
\end{{tabular}}
\caption{{{escaped(caption)}}}
\end{{table*}}
"""


def latex_table(table: pd.DataFrame, measures: Sequence[str], caption: str, digits: int) -> str:
    """A row for each model and layer (or head), and a column for each measure, with its interval.

    A model, task, split or site that all the rows share is left out. Models of different depths keep their
    own layers, and a further column gives each layer's relative depth.
    """
    table = table[table["measure"].isin(measures)].copy()
    names = varying(table, "task", "split", "model", "site")
    keys = [*names, "layer", *varying(table, "head")]
    if varying(table, "depth"):
        table["relative depth"] = (table["layer"] / table["depth"]).map("{:.2f}".format)
        keys.append("relative depth")
    lines = [[*keys, *(_HEADINGS.get(name, escaped(name.replace("_", " "))) for name in measures)]]
    for key, rows in table.groupby(keys, sort=False, dropna=False):
        cells = {row.measure: cell(row, digits=digits) for row in rows.itertuples()}
        lines.append([*map(escaped, key), *(_as_mathematics(cells.get(name, "")) for name in measures)])
    return booktabs(lines, caption, len(names))


def _as_mathematics(text: str) -> str:
    """A `cell` in LaTeX, with its interval in small type. Braces keep 1,000 from gaining a space."""
    text = re.sub(r",(?=\d)", "{,}", text).replace("inf", r"\infty").replace("*", "^*")
    value, _, ends = text.partition(" ")
    return f"${value}$" + rf" {{\scriptsize ${ends}$}}" * bool(ends) if value else "--"
