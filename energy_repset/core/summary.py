"""A result as a person reads it, in a terminal or a notebook."""

import html
from typing import TYPE_CHECKING

import pandas as pd

from energy_repset.core.errors import counted, listing

if TYPE_CHECKING:
    from energy_repset.core.result import RepSetResult

_MOST_ROWS = 30


def as_text(result: RepSetResult) -> str:
    """The summary as plain text."""
    table = _table(result).to_string(index=False, max_rows=_MOST_ROWS)
    return "\n\n".join(filter(None, [headline(result), table, "\n".join(details(result))]))


def as_html(result: RepSetResult) -> str:
    """The summary as HTML, with all names escaped."""
    table = _table(result).to_html(index=False, max_rows=_MOST_ROWS, border=0)
    lines = "<br>".join(map(html.escape, details(result)))
    return f"<p><b>{html.escape(headline(result))}</b></p>{table}<p>{lines}</p>"


def headline(result: RepSetResult) -> str:
    """What was chosen for what, and how."""
    context, choice = result.context, result.choice
    kind = "real" if choice.mixture is None else "mean"
    kind = "run" if choice.runs else f"{kind} {context.noun}"
    kind = f"{choice.span}-{context.noun} window" if choice.span > 1 else kind
    count = counted(choice.k, kind).replace("real ", "representative ")
    search = result.workflow.search_algorithm if result.workflow else None
    method = f", by {getattr(search, 'class_name', type(search).__name__)}" if search else ""
    items = counted(len(context), context.noun)
    return f"{count} for {items} of {listing(context.columns, 6)}{method}"


def _table(result: RepSetResult) -> pd.DataFrame:
    count = "meters" if result.context.calendar is None else "occurrences"
    table = {
        "representative": [str(label) for label in result.selection],
        "weight": [f"{weight:.2%}" for weight in result.weights],
        count: [f"{times:,.2f}" for times in result.occurrences],
    }
    if result.context.calendar is None and result.explanation is not None:
        table = {"group": result.explanation.titles, **table}
    if result.choice.runs:
        table["hours"] = [f"{hours:g}" for hours in result.layout.hours]
    return pd.DataFrame(table)


def details(result: RepSetResult) -> list[str]:
    """Lines on the scores, the search, and the notes."""
    scores = [f"{name} {value:.4g}" for name, value in result.scores.items()]
    facts = [
        f"{name} {value:.4g}" if isinstance(value, float) else f"{name} {value}"
        for name, value in result.choice.diagnostics.items()
        if isinstance(value, int | float | str)
    ]
    titled = {"Scores": scores, "Search": facts}
    lines = [f"{title}: {', '.join(parts)}" for title, parts in titled.items() if parts]
    if result.context.calendar is None and len(dropped := result.context.dropped):
        lines.append(
            f"Left out {counted(len(dropped), 'meter')}: {listing(dropped.index)}. "
            "context.dropped gives the reasons."
        )
    return [*lines, *result.notes]
