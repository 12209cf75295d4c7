"""The one call that most users need."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, overload

from energy_repset.core.context import Missing, ProblemContext, as_context
from energy_repset.core.errors import ConfigError
from energy_repset.core.protocols import SearchAlgorithm
from energy_repset.core.result import RepSetResult
from energy_repset.core.slices import SlicedResult
from energy_repset.planning.search import PlanningSearch
from energy_repset.resolver import workflow_for
from energy_repset.studies.axes import has_axes, select_along
from energy_repset.studies.models import NetworkModel, is_network, network_options
from energy_repset.studies.outliers import group_meters
from energy_repset.studies.refinement import RUNS, refine

_NO_ROLES = (
    "No demand and supply columns were recognised, so k-medoids chose typical periods. "
    "To choose for the plan they lead to, name them with demand= and supply=."
)

Method = str | SearchAlgorithm | None


@overload
def select(
    data: Any,
    k: int,
    period: str | None = None,
    method: Method = None,
    *,
    per: str | Sequence[str],
    **options: Any,
) -> SlicedResult: ...
@overload
def select(
    data: Any, k: int, period: str | None = None, method: Method = None, **options: Any
) -> RepSetResult | Any: ...  # Any, since data with investment periods gives slices unasked
def select(
    data: Any,
    k: int,
    period: str | None = None,
    method: Method = None,
    *,
    missing: Missing | None = None,
    tz: str | None = None,
    per: str | Sequence[str] = (),
    shared: bool = False,
    runs: int | None = None,
    **options: Any,
) -> Any:
    """Choose k representative periods, or k representative meters.

    Args:
        data: A frame on a regular time index, a context, an xarray Dataset or DataArray, or a
            PyPSA network. Of a network, the planning method takes the roles from the components,
            and tries its periods on it.
        k: The number of representatives, kept periods included.
        period: The unit of a `TimeSlicer`; days if none is given.
        method: The name of a search, built in or a plugin. By default `"planning"` where demand
            and supply are known, `"kmeans"` for meters, and otherwise `"kmedoids"`. To set a
            search's own `method`, pass the search itself: `KMedoidsSearch(k, method="exact")`.
        missing: As for `ProblemContext`.
        tz: As for `ProblemContext`.
        per: What to select for separately, each with its own k periods and totals: `"year"`,
            `"quarter"`, `"month"`, or names of index levels, columns or dimensions. The investment
            periods of a network always are.
        shared: Whether all those slices get the same periods and weights, as scenarios do.
        runs: How many plans are tried on a network: 5 by default, and with 0 none. Each solves
            the reduced network once, and runs the full one at those capacities.
        **options: As for `workflow_for`: `demand`, `supply`, `keep`, `segments`, `importance`,
            `representation` and so on, and the search's own options. For a network also
            `solver_name`, `solver_options`, `extra_functionality`, `model_kwargs` and
            `slack_price`, as for `validate`.

    Returns:
        A `RepSetResult`, or for slices a `SlicedResult`.
    """
    plans = method in (None, "planning") or isinstance(method, PlanningSearch)
    slicing = {"period": period, "missing": missing, "tz": tz}
    if runs is not None and not is_network(data):
        raise ConfigError("runs= counts the runs of a network. For a model of yours, use refine.")
    if runs and not plans:
        raise ConfigError("Only the planning method tries plans. Leave out runs= or method=.")
    if per or shared or has_axes(data):
        options |= {"k": k, "method": method or ("planning" if is_network(data) else None)}
        runs = (RUNS if runs is None else runs) if plans else None
        return select_along(_select_on, data, per, shared, slicing, options, runs)
    if is_network(data):
        if plans and runs != 0:
            options |= slicing | {"method": method or "planning"}
            return refine(data, k, None, runs or RUNS, **options)
        network = NetworkModel(data, period, missing, tz, **network_options(options))
        options = network.with_roles(options) if plans else options
        return workflow_for(network.context, k, method, **options).run(network.context)
    return _select_on(as_context(data, period, missing, tz), k, method, **options)


def _select_on(data: ProblemContext, k: int, method: Method, **options: Any) -> RepSetResult:
    workflow = workflow_for(data, k, method, **options)
    if method is None and data.profiling:
        return group_meters(workflow, data)
    result = workflow.run(data)
    fell_back = method is None and data.calendar and not result.roles and "features" not in options
    return replace(result, remarks=(_NO_ROLES,)) if fell_back else result
