"""The rules for groups of meters as one SQL query, from raw readings to each meter's group."""

import textwrap
from collections.abc import Iterable

import numpy as np
import pandas as pd

from energy_repset.core.errors import ConfigError, LimitError
from energy_repset.core.explanation import Explanation
from energy_repset.core.fleet import Fleet
from energy_repset.core.profiling import FREAK_DAY, Profiling
from energy_repset.core.result import RepSetResult
from energy_repset.core.rule_inputs import Inputs
from energy_repset.explain.windows import WindowTreeExplainer
from energy_repset.meters.options import DAY_TYPES, SEASONS
from energy_repset.reading.wide import SENTINELS

MAX_INPUTS = 1500
"""The most values that the rules may read, as databases limit the columns of a table."""


def to_sql(result: RepSetResult, *, table: str = "readings", prepared: bool = False) -> str:
    """One query over `readings(meter, time, value)` that returns `meter` and its `group_name`.

    It makes each meter's profile as `meter_profiles` did, and applies the result's rules, or
    window rules if it has none. A meter that would be dropped gets no row, except that registers
    are not looked for. DuckDB and SQLite 3.25 both run it. `time` is a time stamp on the meters'
    own clock, or text such as `2024-01-31 18:30`. It starts or ends its interval as in the
    readings behind the result. Their `na_values`, or else marks such as -999, count as gaps.

    Args:
        result: Of meters whose profiles `meter_profiles` made.
        table: The name of the table or view.
        prepared: Confirms that the table holds each customer's net use in each interval, where
            the profiles were made from registers or channels.
    """
    fleet, made = result.context.fleet, result.context.profiling
    if fleet is None or made is None or made.statistic is None:
        raise ConfigError(
            "to_sql needs to know how profiles were made. Group what rep.meter_profiles returns."
        )
    if not table.isprintable():
        raise ConfigError(f"table={table!r} holds a control character. Give the table's name.")
    if (made.cumulative or made.channels) and not prepared:
        raise ConfigError(
            "The query neither differences registers nor joins channels. Make a view with each "
            "customer's net use in each interval, and pass its name as table= with prepared=True."
        )
    explanation = result.explanation or WindowTreeExplainer(folds=None).explain(result)
    parts = list(explanation.inputs.variables)
    steps = {
        **_days(fleet, made, table),
        **_profiles(made, parts),
        "inputs": _inputs(explanation, made),
    }
    tables = ",\n".join(f"{name} AS (\n{_indented(query)}\n)" for name, query in steps.items())
    edge = made.reading.get("stamps", "start")
    return (
        f"-- value: the use in one interval. time: its {edge}, on the meters' clock, not in UTC.\n"
        f"WITH {tables}\nSELECT meter,\n{_decision(explanation)} AS group_name\n"
        "FROM inputs\nORDER BY meter"
    )


def _days(fleet: Fleet, made: Profiling, table: str) -> dict[str, str]:
    """From readings to the slots of complete days. Dates are sums, as dialects differ on them."""
    n_slots, offset = len(fleet.slot_names), int(fleet.starts[0])
    step, ends = 86_400 // n_slots, made.reading.get("stamps") == "end"
    year, month, day, hour, minute = _digits(1, 4), *map(_digits, (6, 9, 12, 15))
    second = f"CASE WHEN SUBSTR(stamp, 17, 1) = ':' THEN {_digits(18)} ELSE 0 END"
    leap_days = f"{_over('y', 4)} - {_over('y', 100)} + {_over('y', 400)}"
    marks = pd.to_numeric(list(made.reading.get("na_values") or SENTINELS), errors="coerce")
    gaps = ", ".join(map(str, marks[np.isfinite(marks)]))
    name = '"' + table.replace('"', '""') + '"'
    return {
        # The casts of the bounds make SQLite compare a column of text as numbers.
        "stamped": f"""
            SELECT DISTINCT meter, CAST("time" AS TEXT) AS stamp,
              CAST("value" AS DOUBLE PRECISION) AS amount
            FROM {name}
            WHERE "value" BETWEEN CAST(-1e300 AS DOUBLE PRECISION)
              AND CAST(1e300 AS DOUBLE PRECISION)""",
        "dated": f"""
            SELECT meter, amount, SUBSTR(stamp, 1, 7) AS month_name,
              {year} - CASE WHEN {month} < 3 THEN 1 ELSE 0 END AS y,
              ({month} + 9) % 12 AS m, {day} AS d,
              3600 * {hour} + 60 * {minute}
                + {second} AS clock
            FROM stamped{f" WHERE amount NOT IN ({gaps})" if gaps else ""}""",
        "timed": f"""
            SELECT meter, amount, month_name, clock - {offset + ends} + 86400 * CAST(
              365 * y + {leap_days}
              + {_over("(153 * m + 2)", 5)} + d AS BIGINT) AS seconds
            FROM dated""",
        "slots": f"""
            SELECT meter, {_over("seconds", 86_400)} AS day_number,
              {_over("(seconds % 86400)", step)} AS slot,
              {"AVG" if made.is_power else "SUM"}(amount) AS amount, MIN(amount) AS lowest,
              COUNT(*) AS pieces, COUNT(DISTINCT seconds) AS stamps, MIN(month_name) AS month_name
            FROM timed
            GROUP BY 1, 2, 3
            HAVING {"MAX" if ends else "MIN"}(seconds % {step}) = {(step - 1) * ends}""",
        "complete_days": f"""
            SELECT meter, day_number, SUM(ABS(amount)) AS gross,
              CAST(SUBSTR(MIN(month_name), 6, 2) AS INTEGER) AS month_number
            FROM slots
            GROUP BY meter, day_number
            HAVING COUNT(*) = {n_slots} AND MAX(pieces) = MIN(stamps)
              AND {"MIN(lowest)" if made.positive_only else "SUM(ABS(amount))"} > 0""",
    }


def _profiles(made: Profiling, parts: list[str]) -> dict[str, str]:
    """From complete days to each meter's profile."""
    steps, source = {}, "complete_days"
    if made.statistic == "trimmed_mean":
        steps["ranked_days"] = """
            SELECT *, ROW_NUMBER() OVER (PARTITION BY meter ORDER BY gross) - 1 AS place,
              COUNT(*) OVER (PARTITION BY meter) AS n
            FROM complete_days"""
        source = f"""(
              SELECT *, MAX(CASE WHEN 10 * place <= 9 * (n - 1) THEN gross END)
                OVER (PARTITION BY meter) AS busy
              FROM ranked_days
            ) AS judged
            WHERE gross <= {FREAK_DAY} * busy"""
    steps["used_days"] = f"""
            SELECT meter, day_number, {_part_of_day(made, parts)} AS part,
              COUNT(*) OVER (PARTITION BY meter) AS n_days
            FROM {source}"""
    steps["used_slots"] = f"""
            SELECT meter, part, slot, amount
            FROM slots JOIN used_days USING (meter, day_number)
            WHERE part IS NOT NULL AND n_days >= {made.min_days}"""
    source = "used_slots"
    if made.statistic == "median":
        source = """(
              SELECT *, COUNT(*) OVER (PARTITION BY meter, part, slot) AS n,
                ROW_NUMBER() OVER (PARTITION BY meter, part, slot ORDER BY amount) AS place
              FROM used_slots
            ) AS ranked
            WHERE 2 * place BETWEEN n AND n + 2"""
    steps["profiles"] = f"""
            SELECT meter, part, slot, AVG(amount) AS amount
            FROM {source}
            GROUP BY meter, part, slot"""
    return steps


def _part_of_day(made: Profiling, parts: list[str]) -> str:
    """The position among `parts` of a day's kind, or NULL. Day 0 is a Tuesday."""
    if not made.split:
        return "0"
    months = [f"month_number % 12 BETWEEN {first} AND {first + 2}" for first in (0, 3, 6, 9)]
    weekdays = ["(day_number + 1) % 7 < 5", "(day_number + 1) % 7 >= 5"]
    tests = dict(zip([*SEASONS, *DAY_TYPES], months + weekdays, strict=True))
    cases = (" AND ".join(tests[word] for word in part.split()) for part in parts)
    return "CASE " + " ".join(f"WHEN {case} THEN {i}" for i, case in enumerate(cases)) + " END"


def _inputs(explanation: Explanation, made: Profiling) -> str:
    """A column for each value that the rules read."""
    inputs = explanation.inputs
    read = sorted({i for node in explanation.nodes if node.cut for i in node.cut.inputs})
    if len(read) > MAX_INPUTS:
        raise LimitError(f"The rules read over {MAX_INPUTS:,} values. Use fewer rules.")
    columns = "".join(f",\n  {_value(inputs, made, i)} AS x{i}" for i in read)
    is_whole = f"COUNT(DISTINCT part) = {len(inputs.variables)}"
    has_norm = " AND SUM(ABS(amount)) > 0" if made.normalize else ""
    return f"SELECT meter{columns}\nFROM profiles\nGROUP BY meter\nHAVING {is_whole}{has_norm}"


def _value(inputs: Inputs, made: Profiling, position: int) -> str:
    """One input, as `Inputs.read` gives it."""
    at, part = divmod(position, len(inputs.variables))
    mean_day = f"(SUM(ABS(amount)) / {len(inputs.variables)})"

    def total(slots: Iterable[int] | None, term: str = "amount") -> str:
        within = "" if slots is None else f" AND slot IN ({', '.join(map(str, slots))})"
        return f"SUM(CASE WHEN part = {part}{within} THEN {term} ELSE 0 END)"

    if not inputs.windows:
        norms = {"share": f" / {mean_day}", "l2": " / POWER(SUM(amount * amount), 0.5)", None: ""}
        return total([at]) + norms[made.normalize]
    if len(span := inputs.span(at)) < len(inputs.slots):
        return f"COALESCE(100 * {total(span)}\n    / NULLIF({total(None, 'ABS(amount)')}, 0), 0)"
    if inputs.day_factor is None:
        return f"100 * {total(None)} / {mean_day}"
    return f"{inputs.day_factor!r} * {total(None)}"


def _decision(explanation: Explanation) -> str:
    """A branch for each rule. It is flat, since databases limit how deep a query may nest."""
    paths: dict[int, list[str]] = {0: []}
    branches = []
    for position, node in enumerate(explanation.nodes):  # parents come before their children
        path = paths.pop(position)
        if cut := node.cut:
            terms = zip(cut.inputs, cut.coefficients, strict=True)
            total = " + ".join(f"{float(c)!r} * " * (c != 1) + f"x{i}" for i, c in terms)
            paths[node.low] = [*path, f"{total} <= {float(cut.threshold)!r}"]
            paths[node.high] = [*path, f"{total} > {float(cut.threshold)!r}"]
        else:
            name = explanation.titles[node.cluster].replace("'", "''")
            branches.append(f"    WHEN {' AND '.join(path) or '1 = 1'} THEN '{name}'")
    return "\n".join(["  CASE", *branches, "  END"])


def _digits(start: int, length: int = 2) -> str:
    return f"CAST(SUBSTR(stamp, {start}, {length}) AS INTEGER)"


def _over(number: str, divisor: int) -> str:
    """Division of whole numbers, rounded down, whether `/` rounds or not."""
    return f"CAST(({number} - {number} % {divisor}) / {divisor} AS INTEGER)"


def _indented(query: str) -> str:
    return textwrap.indent(textwrap.dedent(query).strip("\n"), "  ")
