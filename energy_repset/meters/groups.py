"""What each group of meters amounts to, in the readings' units."""

import numpy as np
import pandas as pd

from energy_repset.core.errors import ConfigError, DataError, listing
from energy_repset.core.result import RepSetResult
from energy_repset.explain.descriptions import describe

_MOST_VALUES = 20  # of an attribute, that each get a column


def describe_groups(
    result: RepSetResult, attributes: pd.DataFrame | pd.Series | None = None
) -> pd.DataFrame:
    """One row for each group, by its name. Each meter counts in its main group.

    All figures are over each meter's complete days. Ready-made profiles have only the first two.

    Args:
        result: Of meters.
        attributes: What else is known of the meters, indexed by meter. A column of numbers gives
            its mean in each group. Any other gives a column `name: value` that counts the meters
            with each value, and `name: unknown` for the rest.

    Returns:
        `meters` and `meter_share`; `energy`, net of exports, and `energy_share`; `daily_energy`,
        the mean of a meter; `peak_load` and `peak_share`, at the peak of all meters together;
        `load_factor`, a meter's mean power over its greatest; and `daily_variation`, the standard
        deviation of a meter's energy from day to day. The last two are the group's medians.
        `attrs` has the `energy_unit`, the `first` and `last` day, and the time of the `peak`.
        That is None past 20 million readings on Dask, where the mean day's peak is taken.
    """
    names, labels, fleet = group_names(result), result.choice.labels, result.context.fleet
    assert fleet is not None

    def by_group(values: object, statistic: str) -> pd.Series:
        return pd.Series(values).groupby(labels).agg(statistic).reindex(range(len(names)))

    meters = np.bincount(labels, minlength=len(names))
    table = pd.DataFrame({"meters": meters, "meter_share": meters / len(labels)})
    facts = {}
    if (usage := fleet.usage) and fleet.profiling:
        energy = by_group(usage.daily * usage.days, "sum").fillna(0)
        peak = by_group(usage.at_peak, "sum").fillna(0)
        highest = np.where(usage.highest > 0, usage.highest, np.nan)
        table = table.assign(
            energy=energy,
            energy_share=energy / energy.sum(),
            daily_energy=by_group(usage.daily, "mean"),
            peak_load=peak,
            peak_share=peak / peak.sum(),
            load_factor=by_group(usage.daily / 24 / highest, "median"),
            daily_variation=by_group(usage.variation, "median"),
        )
        facts = {name: getattr(usage, name) for name in ("first", "last", "peak")}
        facts["energy_unit"] = fleet.profiling.energy_unit
    for name, column in _aligned(attributes, result.context.items).items():
        if column.dtype.kind in "iuf":
            table[f"{name}: mean"] = by_group(column.to_numpy(float, na_value=np.nan), "mean")
        else:
            counts = pd.crosstab(labels, _categories(column)).add_prefix(f"{name}: ")
            table = table.join(counts.reindex(table.index, fill_value=0))
    table.index, table.attrs = names, facts
    return table


def group_names(result: RepSetResult) -> pd.Index:
    """The name of each group, in the order of `selection`."""
    if result.context.fleet is None:
        raise ConfigError("This needs groups of meters. Make them from rep.meter_profiles.")
    return pd.Index(describe(result), name="group")


def comparable_names(*indexes: pd.Index) -> list[pd.Index]:
    """Meters' names as text, since a CSV file may turn 7 into "7", or "007" into 7."""
    texts = [pd.Index(list(map(str, index)), dtype=str) for index in indexes]
    if any(index.dtype.kind in "iu" for index in indexes):
        return [names.str.replace(r"^0+(\d+)$", r"\1", regex=True) for names in texts]
    return texts


def _aligned(attributes: pd.DataFrame | pd.Series | None, meters: pd.Index) -> pd.DataFrame:
    """The attributes of these meters."""
    if attributes is None:
        return pd.DataFrame()
    table = pd.DataFrame(attributes)
    wanted, names = comparable_names(meters, table.index)
    table = table.set_axis(names)
    if table.index.has_duplicates:
        twice = listing(table.index[table.index.duplicated()].unique())
        raise DataError(f"The attributes have several rows for {twice}. Keep one for each meter.")
    if not wanted.isin(table.index).any():
        raise DataError(
            f"The attributes are of {listing(table.index, 3)}, but the meters are "
            f"{listing(wanted, 3)}. Index them by meter, as in attributes.set_index('meter')."
        )
    return table.reindex(wanted).convert_dtypes()


def _categories(column: pd.Series) -> np.ndarray:
    """A column's values as text. Of very many, the rarer count as "other"."""
    text = column.astype(object).map(str, na_action="ignore")
    common = text.value_counts().index[:_MOST_VALUES]
    return np.asarray(text.where(text.isin(common), "other").mask(text.isna(), "unknown"), object)
