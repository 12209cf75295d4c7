import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import energy_repset as rep

NASTY = "'); DROP TABLE readings; --"


def in_sqlite(query, table, name="readings"):
    rows = table.assign(time=table["time"].dt.strftime("%Y-%m-%dT%H:%M"))
    with closing(sqlite3.connect(":memory:")) as database:
        rows.to_sql(name, database, index=False)
        return dict(database.execute(query).fetchall())


def in_duckdb(query, table, name="readings"):
    with pytest.importorskip("duckdb").connect(config={"threads": 1}) as database:
        database.register("given", table.astype({"meter": object}))
        database.execute('CREATE TABLE "' + name.replace('"', '""') + '" AS FROM given')
        database.unregister("given")
        return dict(database.execute(query).fetchall())


BOTH = pytest.mark.parametrize("run", [in_sqlite, in_duckdb])


def fleet(seed):
    """Synthetic homes over a leap day, with gaps, exports, a freak day and a finer meter."""
    rng, index = (
        np.random.default_rng(seed),
        pd.date_range("2024-02-21", periods=18 * 12, freq="2h"),
    )
    shapes = rng.gamma(2, 1, (2, 12, 40))[(index.day_of_week >= 5) * 1, index.hour // 2]
    values = shapes * rng.lognormal(0, 0.5, shapes.shape) * rng.uniform(0.5, 2, 40)
    values[:, :4] -= 1
    values[rng.random(values.shape) < 0.004] = np.nan
    values[30, 5], values[:, 6], values[60:, 7] = 1e4, 0, np.nan
    wide = pd.DataFrame(values, index.rename("time"), [NASTY, "007", *map(str, range(38))])
    finer = wide[["9"]].fillna(1).asfreq("h", method="ffill").set_axis(["finer"], axis=1) / 2
    parts = (part.melt(var_name="meter", ignore_index=False) for part in (wide, finer))
    return pd.concat(parts).reset_index()


@BOTH
@pytest.mark.parametrize(
    ("options", "explainer"),
    [
        ({}, "windows"),
        ({"normalize": None, "unit": "kW", "split": "day_type"}, "windows"),
        ({"split": ["season", "day_type"], "stamps": "end", "statistic": "mean"}, "windows"),
        ({"statistic": "median", "normalize": "l2", "positive_only": True}, "oblique"),
        ({"split": "season"}, "axis_aligned"),
    ],
)
def test_the_query_gives_the_explainers_own_predictions(run, options, explainer):
    meters = rep.meter_profiles(fleet(0), key="meter", **options)
    result = rep.select(meters, 5, method="ward", explainer={"type": explainer, "folds": None})
    rules, new = result.explanation, fleet(1)
    expected = rules.predict(rep.meter_profiles(new, like=result)).map(rules.descriptions)
    assert expected.nunique() > 2
    assert run(rep.export.to_sql(result), new) == expected.to_dict()


@BOTH
@pytest.mark.filterwarnings("ignore:Left out -999", "ignore:.*read at other times")
@pytest.mark.parametrize(
    ("mark", "options"), [(-999, {}), (9999, {"na_values": ["9999", "n/a"], "stamps": "end"})]
)
def test_marks_of_gaps_and_meters_at_another_offset(run, mark, options):
    table = fleet(0).fillna(mark)
    table.loc[table["meter"] == "8", "time"] += pd.Timedelta("20min")
    meters = rep.meter_profiles(table, statistic="mean", **options)
    result = rep.select(meters, 4, method="ward", explainer={"type": "windows", "folds": None})
    expected = result.explanation.predict(meters).map(result.explanation.descriptions)
    assert run(rep.export.to_sql(result), table) == expected.to_dict()


def test_sqlite_reads_a_column_of_text_as_its_import_command_leaves_it():
    table = fleet(0)
    query = rep.export.to_sql(rep.select(rep.meter_profiles(table), 3, explainer=False))
    text = table.assign(value=table["value"].map(str).replace("nan", "Null"))
    assert in_sqlite(query, text) == in_sqlite(query, table)


@BOTH
def test_names_stay_text(run):
    table = fleet(0)
    result = rep.select(rep.meter_profiles(table, key="meter"), 1)
    cluster = replace(result.explanation.clusters[0], description=f"it's\n{NASTY}")
    result = replace(result, explanation=replace(result.explanation, clusters=(cluster,)))
    name = 'my "own" table'
    groups = run(rep.export.to_sql(result, table=name), table, name)
    assert groups[NASTY] == groups["007"] == cluster.description


def test_what_the_query_cannot_do_is_refused():
    with pytest.raises(rep.ConfigError, match="meter_profiles"):
        rep.export.to_sql(rep.select(rep.ProblemContext.from_profiles(np.eye(4)), 2))
    registers = rep.datasets.load_meters().iloc[:240].cumsum()
    result = rep.select(rep.meter_profiles(registers, cumulative=True), 2, explainer=False)
    with pytest.raises(rep.ConfigError, match="prepared=True"):
        rep.export.to_sql(result)
    assert "group_name" in rep.export.to_sql(result, prepared=True)
