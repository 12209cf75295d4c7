"""Import and export channels and tariff bands, joined into one series for each customer."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from energy_repset.core.choice import one_hot
from energy_repset.core.errors import ConfigError, DataError, listing
from energy_repset.kernels.arrays import IntArray
from energy_repset.meters.grids import DAY, wall_clock

_BAND = r"(off|on|mid)? ?peak|shoulder|day|night|high|low|normal|controlled|ht|nt|t\d"
_PART = rf"({_BAND}|\d|[abc])?"  # a bare number or letter may also stand for a direction
_LABELS = {  # as `_words` spells them. Letter and digit are NEM12's suffixes.
    -1.0: r"export\w*|out|feed ?in|generation|injection|2 8 \d|b\d",
    1.0: rf"import\w*|in|consumption|offtake|1 8 \d|e\d|{_BAND}",
    0.0: r"[kq]\d|reactive( import| export)?",
}
_OVERLAPS = {  # the first includes the second
    "1 8 0": "1 8 [1-9]",
    "2 8 0": "2 8 [1-9]",
    "consumption": "import|offtake",
    "generation": "export|feed ?in|injection",
}
_GIVE_FACTORS = 'Give each a factor, as in channels={"import*": 1, "export*": -1, "total": 0}.'
_CONTINUOUS = 0.9  # a channel that is there this often does not take turns with others


@dataclass(frozen=True)
class Channels:
    """Whose each series of a table is, and how it counts.

    Attributes:
        factors: By label or pattern. Without any, the labels' own words decide.
        meter_keys: The columns of a long table that name the meter.
        keys: Those and the columns that name the channel.
    """

    factors: Mapping[str, float]
    meter_keys: tuple[Hashable, ...] = ()
    keys: tuple[Hashable, ...] = ()

    def owners(self, wide: pd.DataFrame, meters: Iterable[Hashable] = ()) -> pd.DataFrame:
        """The `customer` and `factor` of each column, given a long table's `meters`."""
        known = {str(meter): meter for meter in meters}
        ends = wide.attrs["long"]["key"] if self.keys else []
        if ends and ends[0] not in self.meter_keys and ends[-1] not in self.meter_keys:
            raise ConfigError("Put the meter's column before or after those of its channels.")

        def split(name: str) -> tuple[Hashable, str]:
            if self.keys:
                cuts = _cuts(name, " ", meter_first=ends[0] in self.meter_keys)
                return next(((known[m], label) for m, label in cuts if m in known), (name, ""))
            pairs = [*_cuts(name, r"[\s_:/-]+", True), *_cuts(name, r"[\s_:/-]+", False)]
            if named := [pair for pair in pairs if pair[1] in self.factors]:
                return max(named, key=lambda pair: len(pair[1]))
            return next((pair for pair in pairs if self._factor(pair[1]) is not None), (name, name))

        owned = [split(str(name)) for name in wide.columns]
        customers, labels = zip(*owned, strict=True)
        factors = {label: self._factor(label) for label in dict.fromkeys(labels)}
        if unknown := [repr(label) for label, factor in factors.items() if factor is None]:
            raise DataError(
                f"meter_profiles: it is not known how the channels {listing(unknown)} count. "
                + _GIVE_FACTORS
            )
        if not self.factors:
            _refuse_overlaps(owned)
        table = {"customer": pd.Series(customers, dtype=object), "factor": map(factors.get, labels)}
        return pd.DataFrame(table)

    def _factor(self, label: str) -> float | None:
        if self.factors:
            matches = (f for pattern, f in self.factors.items() if fnmatchcase(label, pattern))
            return self.factors.get(label, next(matches, None))
        return plain_factor(label)


def plain_factor(label: str) -> float | None:
    """How a channel counts, if its label says so."""
    words = _words(label)
    ways = (f for f, way in _LABELS.items() if re.fullmatch(f"{_PART} ?({way}) ?{_PART}", words))
    return next(ways, None)


def join(
    use: pd.DataFrame, faults: pd.Series, positions: IntArray, owners: pd.DataFrame
) -> tuple[pd.DataFrame, pd.Series, IntArray]:
    """Each customer's net use, first fault and first position, from those of each series.

    Where a channel has no reading it counts as 0, as bands and directions may take turns. But
    if they do not, a gap in what is nearly always read is a gap, and so is a day without imports.
    """
    owner, customers = pd.factorize(owners["customer"])
    factors, values = owners["factor"].to_numpy(dtype=float), use.to_numpy(dtype=float).T
    is_read = np.isfinite(values) & (factors != 0)[:, None]
    members = one_hot(owner, len(customers)).T.tocsr()  # customers x series
    signed = factors[:, None] * np.where((factors < 0)[:, None], np.abs(values), values)
    net, counts = members @ np.where(is_read, signed, 0), members @ is_read
    has_import = members @ (is_read & (factors > 0)[:, None]) > 0
    often = _CONTINUOUS * (counts > 0).sum(axis=1)
    has_gap = members @ (~is_read & (is_read.sum(axis=1) >= often[owner])[:, None]) > 0
    has_gap |= ~has_import & (has_import.sum(axis=1) >= often)[:, None]
    days = wall_clock(use.index) // DAY
    is_new_day = np.diff(days, prepend=days[0] - 1) != 0
    daily = np.logical_or.reduceat(has_import, np.flatnonzero(is_new_day), axis=1)
    has_gap |= ~daily[:, is_new_day.cumsum() - 1] & daily.any(axis=1, keepdims=True)
    has_gap = (counts == 0) | has_gap & (counts > 1).any(axis=1, keepdims=True)
    names = pd.Index(list(customers), tupleize_cols=False)
    joined = pd.DataFrame(np.where(has_gap, np.nan, net).T, use.index, names)
    first_faults = faults.reset_index(drop=True).where(factors != 0).groupby(owner).first()
    return joined, first_faults, pd.Series(positions).groupby(owner).min().to_numpy()


def _words(label: str) -> str:
    """A label in lower case, with words for A+ and A-, and spaces for punctuation."""
    text = re.sub(r"^(a\+|\+a\b)", "import ", label.lower().strip())
    text = re.sub(r"^(a[-\u2212]|[-\u2212]a\b)", "export ", text)
    return re.sub(r"[\W_]+", " ", text).strip()


def _refuse_overlaps(pairs: list[tuple[Hashable, str]]) -> None:
    """Of each customer's labels, a total and its parts must not both count."""
    words = {label: _words(label) for label in {label for _, label in pairs}}
    for whole, part in _OVERLAPS.items():
        totals = {who: label for who, label in pairs if re.search(whole, words[label])}
        for who, label in pairs:
            if totals.get(who, label) != label and re.search(part, words[label]):
                raise DataError(
                    f"meter_profiles: {who} has the channels {totals[who]!r} and {label!r}, which "
                    f"would count the same energy twice. {_GIVE_FACTORS}"
                )


def _cuts(name: str, separator: str, meter_first: bool) -> Iterator[tuple[str, str]]:
    """Each way to part a name into a meter and a label, the longest meter first."""
    pairs = [(name[: gap.start()], name[gap.end() :]) for gap in re.finditer(separator, name)]
    return reversed(pairs) if meter_first else ((meter, label) for label, meter in pairs)
