"""The names of columns: which a pattern picks out, and what each says about its column."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import lru_cache

import numpy as np

from energy_repset.core.config import as_tuple
from energy_repset.core.errors import ConfigError, suggest
from energy_repset.kernels.arrays import IntArray

SCENARIO = "scenario"
"""Columns that differ in a level of this name are alternatives, which never happen together."""

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")

# The first kind that has a word of the name wins: `wind_speed` is weather, `heat_demand` is heat.
KINDS = {
    "temperature": "temp temperature temperatur température temperatura t2m",
    "price": "price prices cost tariff lmp rrp preis strompreis prix precio prezzo",
    "cop": "cop scop eer",
    "weather": "speed windspeed direction gust angle zenith azimuth elevation",
    "derived": "net residual residuallast shedding response curtailment curtailed error",
    "pumped storage": "pumped pumpspeicher pompage",
    "solar": "solar pv rtpv photovoltaic photovoltaics photovoltaik solaire ghi dni irradiance",
    "wind": "wind onwind offwind windkraft eolien éolien eolica eólica eolico",
    "hydro": "hydro inflow inflows ror runoff zufluss laufwasser wasserkraft hydraulique",
    "heat": "heat heating cooling dhw wärme waerme wärmebedarf wärmelast chaleur",
    "fuel": "gas hydrogen h2 water",
    "factor": "factor",
    "load": "load loads demand demands totaldemand consumption last netzlast verbrauch "
    "stromverbrauch consommation demanda consumo",
}


def _terms(*lines: str) -> frozenset[str]:
    return frozenset(" ".join(lines).split())


FORECAST = _terms("forecast forecasts forecasted fcst predicted prediction ahead prognose")
CAPACITY = _terms("capacity installed installiert installierte")
TOTAL = _terms("total sum gesamt")
STORED = _terms("storage reservoir level")
# Things that can have the shape of load or wind, and are neither.
LOOKALIKES = STORED | _terms(
    "coal lignite oil peat nuclear biomass waste fossil other battery efficiency",
    "braunkohle steinkohle erdgas biomasse kernenergie sonstige",
    "import imports export exports flow co2 eur usd humidity rh pressure ws wd cloud rain",
)
# Beside the word of a kind, these name the weather: `wind_deg`, `heating_degree_days`.
_WEATHER_BESIDE = {
    "wind": _terms("dir deg degree degrees bearing richtung chill spd velocity geschwindigkeit"),
    "heat": _terms("degree index"),
}
_PLACELESS = (FORECAST | TOTAL) | _terms(
    *KINDS.values(),
    "actual day generation profile power electric electricity space pump kw mw gw kwh mwh gwh",
)


def match_columns(columns: Iterable[object], patterns: str | Iterable[str]) -> IntArray:
    """The sorted positions of the columns that names or shell-style patterns pick out."""
    names = list(map(str, columns))
    found = set(matching(names, patterns))
    return np.flatnonzero([name in found for name in names])


def matching(names: Iterable[str], patterns: str | Iterable[str]) -> Iterator[str]:
    """The names that each pattern picks out, in the order of the patterns."""
    known = dict.fromkeys(names)
    for pattern in map(str, as_tuple(patterns)):
        hits = [pattern] if pattern in known else [n for n in known if fnmatchcase(n, pattern)]
        if not hits:
            raise ConfigError(f"No column matches {pattern!r}. {suggest(pattern, known)}")
        yield from hits


@lru_cache(2**15)
def words(name: str) -> frozenset[str]:
    """The lower-case words and numbers of a name, split at punctuation and in camelCase."""
    parts = _WORD.findall(name) + re.findall(r"[^\W_]+", name)
    return frozenset(part.casefold() for part in parts)


def place(name: str) -> frozenset[str]:
    """The words of a name that may say where it is: `de` of `DE_load_actual`."""
    return words(name) - _PLACELESS


@lru_cache(2**15)
def known_kind(name: str) -> str | None:
    """One of `KINDS`, as "wind" for `DE_Wind_3`; None if the name has no word of any."""
    found = words(name)
    if found >= {"run", "river"}:
        found |= {"ror"}
    kind = next((kind for kind, terms in KINDS.items() if found.intersection(terms.split())), "")
    is_weather = found.intersection(_WEATHER_BESIDE.get(kind, ())) and "demand" not in found
    return "weather" if is_weather else kind or None


def column_kind(name: str) -> str:
    """One of `KINDS`, or else the name without its numbers."""
    return known_kind(name) or re.sub(r"[\W_]*\d+", "", name).lower()
