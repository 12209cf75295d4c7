"""One offline page about a result."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from energy_repset import plots, plugins
from energy_repset.core import summary
from energy_repset.core.errors import ConfigError, require
from energy_repset.core.result import RepSetResult
from energy_repset.core.slices import SlicedResult
from energy_repset.explain.windows import WindowTreeExplainer
from energy_repset.meters.groups import describe_groups
from energy_repset.objectives.durations import NetLoadError
from energy_repset.planning.estimate import roles_of
from energy_repset.planning.search import PlanningSearch
from energy_repset.plots import style
from energy_repset.plots.findings import column_errors, findings
from energy_repset.plots.naming import item_name
from energy_repset.plots.style import Figure
from energy_repset.resolver import MOST_EXPLAINED
from energy_repset.storage.atomic import PathLike, writing
from energy_repset.studies.stability import RELIABLE, stability
from energy_repset.studies.validation import Validation, validate

_MOST_LISTED = 10_000  # names in one list


def write_report(
    result: RepSetResult | SlicedResult,
    path: PathLike,
    overwrite: bool = False,
    *,
    attributes: pd.DataFrame | None = None,
    validation: Validation | None = None,
) -> Path:
    """Write one HTML file, of about 5 MB, that opens without a network.

    For periods it answers "can I trust these days?" by the cost of their plan, and then column by
    column. For meters it answers "who is in each group?", by the result's rules or else by window
    rules that it fits.

    Args:
        result: Of periods or meters. Slices each get a part of the page.
        path: The file to write.
        overwrite: Whether to replace a file that is already there.
        attributes: What else is known of the meters, as for `describe_groups`.
        validation: What `validate` found on a network. Without it, the report leads with the
            estimate, where demand and supply are known.

    Returns:
        The path.
    """
    offline, jinja2 = require("plotly.offline", "plot"), require("jinja2", "plot")
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined
    )
    pages.filters |= {"number": _number, "percent": _percent, "name": item_name, "draw": _draw}
    pages.globals |= {"plots": plots, "colour": style.colour, "ink_on": style.ink_on}
    pages.tests["finite"] = math.isfinite
    pages.globals |= {"most_listed": _MOST_LISTED, "summary": summary}
    pages.globals["is_proven"] = bool(validation and not validation.is_estimate)
    if validation and validation.result != result:
        raise ConfigError("That validation is of another result. Validate this one.")
    with writing(path, overwrite) as draft:
        if isinstance(result, SlicedResult):
            template, facts = "slices.html", _slice_facts(result, validation, pages)
        elif result.context.calendar is None:
            template, facts = "meters.html", _facts(result) | _group_facts(result, attributes)
        else:
            template, facts = "periods.html", _period_facts(result, validation or _estimate(result))
        page = pages.get_template(template).render(plotly=offline.get_plotlyjs(), **facts)
        draft.write_text(page, encoding="utf-8")
    return Path(path)


def _facts(result: RepSetResult) -> dict[str, Any]:
    told = {"headline": summary.headline(result), "details": summary.details(result)}
    return {"result": result, "context": result.context, **told}


def _estimate(result: RepSetResult) -> Validation | None:
    return validate(result) if roles_of(result) else None


def _slice_facts(result: SlicedResult, check: Validation | None, pages: Any) -> dict[str, Any]:
    """The answer of each slice's own page, and the check of them all."""
    page = pages.get_template("periods.html")

    def answer(_: Any, own: RepSetResult) -> str:
        facts = _period_facts(own, None if check else _estimate(own))
        return "".join(page.blocks["answer"](page.new_context(facts)))

    context = next(iter(result.values())).context
    return {"result": result, "context": context, "check": check, "answers": result.each(answer)}


def _period_facts(result: RepSetResult, check: Validation | None) -> dict[str, Any]:
    errors, search = column_errors(result), getattr(result.workflow, "search_algorithm", None)
    return {
        **_facts(result),
        "check": check,
        "errors": errors,
        "findings": findings(errors),
        "net_load": NetLoadError().score(result),
        "is_for_planning": isinstance(search, PlanningSearch),
    }


def _group_facts(result: RepSetResult, attributes: Any) -> dict[str, Any]:
    context, explanation, k = result.context, result.explanation, result.choice.k
    is_small, labels = k <= MOST_EXPLAINED, result.choice.labels
    if explanation is None and is_small:
        explanation = WindowTreeExplainer().explain(result)
    can_rerun = is_small and 4 < 4 * k <= len(context) and _is_registered(result.workflow)
    groups = describe_groups(result, attributes)
    ends = np.bincount(labels, minlength=k).cumsum()
    by_group = np.split(np.argsort(labels, kind="stable"), ends[:-1])
    return {
        "explanation": explanation,
        "groups": groups,
        "attributes": [column for column in groups.columns if ": " in column],
        "made": context.profiling,
        "stability": stability(result, n_repeats=3) if can_rerun else None,
        "reliable": RELIABLE,
        "members": [context.items[rows] for rows in by_group],
    }


def _is_registered(workflow: Any) -> bool:
    """Whether a workflow's features and search are registered, and so can run again."""
    kinds = {"feature_engineers": "feature_engineer", "search_algorithms": "search_algorithm"}
    return all(plugins.name_of(kind, getattr(workflow, name, None)) for kind, name in kinds.items())


def _draw(figure: Figure) -> str:
    html: str = figure.to_html({"displaylogo": False}, include_plotlyjs=False, full_html=False)
    return html


def _number(value: float) -> str:
    if not math.isfinite(value):
        return ""
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _percent(value: float) -> str:
    if not math.isfinite(value):
        return ""
    return f"{value:.1%}".replace("-", "\N{MINUS SIGN}") if round(value, 3) else "0.0%"
