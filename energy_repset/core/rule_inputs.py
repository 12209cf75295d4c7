"""What the rules of a tree read from a profile, and how a test on that is worded."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from energy_repset.core.context import ProblemContext
from energy_repset.kernels.arrays import FloatArray
from energy_repset.kernels.trees import Cut

_UNKNOWN_UNIT = "in the input's units"
_NORMALISED = {"share": "of the day's energy", "l2": "of the profile's L2 norm"}


@dataclass(frozen=True)
class Inputs:
    """The values that rules read. Input `i * len(variables) + variable` is slot or window i.

    Attributes:
        slots: The names of the slots.
        variables: The names of the variables.
        unit: The unit of a profile's values, as it follows a number; empty if it is not known.
        windows: The first slot and the length of each span that is read in place of the slots.
        measure: What is read of a window: its `"mean"`, or its `"share"` of the day in percent.
        day_factor: A window of the whole day has no share, and reads the day's sum times this.
            With None, it reads that sum as a percentage of its mean over the variables.
        day_unit: The unit of that product.
    """

    slots: tuple[str, ...]
    variables: tuple[str, ...]
    unit: str = ""
    windows: tuple[tuple[int, int], ...] = ()
    measure: Literal["mean", "share"] = "mean"
    day_factor: float | None = None
    day_unit: str = ""

    @classmethod
    def of(cls, context: ProblemContext) -> Inputs:
        """The single values that a context offers."""
        made, unit = context.profiling, ""
        if made and made.normalize:
            unit = _NORMALISED[made.normalize]
        elif made and made.unit:
            unit = made.unit + f" per {1440 / len(context.slot_names):g} min" * (not made.is_power)
        return cls(tuple(map(str, context.slot_names)), tuple(map(str, context.columns)), unit)

    @property
    def units(self) -> str:
        """The unit of the numbers in the rules, in words."""
        return "% of the day's energy" if self.measure == "share" else self.unit or _UNKNOWN_UNIT

    @property
    def width(self) -> int:
        """The most values that are held of one item while it is read."""
        return max(len(self.windows), len(self.slots)) * len(self.variables)

    def span(self, window: int) -> list[int]:
        """The slots of a window, which may run past midnight."""
        first, length = self.windows[window]
        return [slot % len(self.slots) for slot in range(first, first + length)]

    def read(self, profiles: FloatArray) -> FloatArray:
        """Items x inputs, from items x slots x variables."""
        if not self.windows:
            return profiles.reshape(len(profiles), -1)
        first, length = np.array(self.windows).T
        running = np.cumsum(np.concatenate([0 * profiles[:, :1], profiles, profiles], 1), axis=1)
        sums = running[:, first + length] - running[:, first]
        if self.measure == "mean":
            return np.asarray(sums / length[:, None]).reshape(len(sums), -1)
        gross, whole = np.abs(profiles).sum(axis=1, keepdims=True), length == len(self.slots)
        values = _percent(sums, gross)
        if self.day_factor is None:
            values[:, whole] = _percent(sums[:, whole], gross.mean(axis=2, keepdims=True))
        else:
            values[:, whole] = sums[:, whole] * self.day_factor
        return values.reshape(len(values), -1)

    def name(self, position: int) -> str:
        """The name of one input, such as `load[18:00]`."""
        at, variable = divmod(position, len(self.variables))
        if not self.windows:
            return f"{self.variables[variable]}[{self.slots[at]}]"
        span = self.span(at)
        return f"mean {self.variables[variable]}[{self.slots[span[0]]} to {self.slots[span[-1]]}]"

    def condition(self, cut: Cut, passes: bool = True) -> str:
        """A cut, or its opposite, as text that holds every digit of its numbers."""
        if self.measure == "share":
            return f"{'at most' if passes else 'more than'} {self._amount(cut)}"
        text = ""
        for position, coefficient in zip(cut.inputs, cut.coefficients, strict=True):
            factor = "" if abs(coefficient) == 1 else f"{_digits(abs(coefficient))} * "
            plus, minus = (" + ", " - ") if text else ("", "-")
            text += f"{minus if coefficient < 0 else plus}{factor}{self.name(position)}"
        return f"{text} {'<=' if passes else '>'} {_digits(cut.threshold)} {self.unit}".rstrip()

    def _amount(self, cut: Cut) -> str:
        window, variable = divmod(cut.inputs[0], len(self.variables))
        (first, length), number = self.windows[window], _digits(cut.threshold)
        kind = f" ({self.variables[variable]})" * (len(self.variables) > 1)
        if length < len(self.slots):
            start, end = self.slots[first], self.slots[(first + length) % len(self.slots)]
            end = "24:00" if end == "00:00" else end
            return f"{number}% of the day's energy between {start} and {end}{kind}"
        if self.day_factor is None:
            return f"{number}% of the mean energy of its kinds of day{kind}"
        return f"{number} {self.day_unit or _UNKNOWN_UNIT} a day{kind}"


def _percent(part: FloatArray, whole: FloatArray) -> FloatArray:
    return 100 * part / np.where(whole > 0, whole, np.inf)


def _digits(number: float) -> str:
    """The shortest decimal that reads back as exactly this number."""
    return np.format_float_positional(number + 0.0, trim="-")
