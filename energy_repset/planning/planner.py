"""Choosing periods, learning from the plans that a model makes on them, and choosing again."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from energy_repset.core.choice import Choice
from energy_repset.core.context import ProblemContext
from energy_repset.core.errors import listing, warn
from energy_repset.core.features import Features, Probes
from energy_repset.core.result import RepSetResult
from energy_repset.core.subset_search import Pool
from energy_repset.core.totals import missed_totals, with_totals
from energy_repset.kernels.arrays import TIE, FloatArray, IntArray
from energy_repset.kernels.matching import Matcher
from energy_repset.kernels.progress import progress
from energy_repset.planning import probes, tuning
from energy_repset.planning.calibration import calibrate
from energy_repset.planning.plans import Plans, plans_near
from energy_repset.planning.reference import ReferenceModel
from energy_repset.planning.seasonal import fit_seasonal_assignment, without_dust
from energy_repset.planning.system import System
from energy_repset.planning.target import fading, matcher_for


class Draft(NamedTuple):
    """A choice in which every period is the same blend, that blend, and the chosen profiles."""

    choice: Choice
    weights: FloatArray
    profiles: FloatArray


class _Stores(NamedTuple):
    """Plans that were learnt, and periods x plans: the weighted balance of a seasonal store."""

    plans: Plans
    levels: FloatArray
    weights: FloatArray
    balances: FloatArray


class Planner:
    """The state of one selection: the features, and all that trials have added to them.

    Args:
        context: The periods.
        features: Their features, with roles and with a target that has probes.
        pool: The terms of the choice.
        max_iter: How many times all swaps are scored for each choice.
        rescale: Whether values may be scaled.
        rng: Draws costs, neighbours and restarts.

    Attributes:
        caution: The share of demand behind the margins.
    """

    def __init__(
        self,
        context: ProblemContext,
        features: Features,
        pool: Pool,
        max_iter: int,
        rescale: bool,
        rng: np.random.Generator,
    ) -> None:
        assert features.roles is not None
        assert features.target is not None
        assert features.target.probes is not None
        self.context, self.features, self.max_iter = context, features, max_iter
        self.rescale, self.rng = rescale, rng
        sites = max(len(features.roles.supply), 1)
        self.caution = features.target.caution * min(sites / tuning.FEW_SITES, 1) ** 0.5
        self._too_narrow = 0.0
        self.system = System.of(context, features.roles).coarse()
        extremes = [item for item in features.target.extremes if context.regular[item]]
        self.pool = _with_extremes(pool, extremes)

        items = self.pool.candidates
        first = matcher_for(context, features, pool.k, features.values[items], items)
        unit = np.sqrt(tuning.RIDGE / first.ridge)  # joining may have put them on another scale
        first.points *= unit
        self._gaps, self._exposure = [first.points], [unit**2 * first.exposure]
        self._probes, self._followed = [features.target.probes], features.target.followed
        self._stores: list[_Stores] = []
        days = context.index[context.axis.bounds[:-1]].day_of_year.to_numpy()
        self._waves = [wave(2 * np.pi * days / 365.25) for wave in (np.cos, np.sin)]
        means = self.system.profiles.mean(axis=2, dtype=float).T
        means[:, self.system.loads :] /= np.sqrt(sites)
        self._keep_seasons(np.hstack([self._followed, tuning.SERIES_WEIGHT * means]))

    def checked(self, checks: int) -> Choice:
        """A choice that holds on the reference model under fresh costs, or the last of `checks`.

        A failed check adds its plans to the probes and widens the margin. Early ones lead to
        other periods, and late ones only to other values, which converges.
        """
        series, n, steps = self.system.profiles.shape
        is_large = self.pool.k * steps > tuning.MOST_CHECKED_STEPS
        if not checks or is_large or n * series > tuning.MOST_CHECKED_CELLS or self.pool.k == n:
            quick = self._assigned(self.draft(calibrated=False), calibrated=False)
            return replace(quick, diagnostics={"checks": 0})
        draft, surprises = self.draft(calibrated=False, effort=0.1), []
        for done in progress(range(checks), "Checking"):
            model = ReferenceModel.drawn(self.system, tuning.COST_SETS, self.rng)
            expected, plans = model.plan(
                RepSetResult.build(self.context, self.features, draft.choice)
            )
            surprises.append(float(np.max(model.run(plans)[0] / expected.clip(min=TIE) - 1)))
            self.learn(model.as_built(plans))
            if done:  # the first draft is a rough one, to learn from
                if surprises[-1] <= tuning.SURPRISE:
                    break
                self.caution *= tuning.WIDER_MARGIN
            is_early = done < tuning.CHOICES or not self.rescale
            draft = self.draft() if is_early else self._valued(draft.choice.items, draft.weights)
        return replace(
            self._assigned(draft), diagnostics={"checks": len(surprises), "surprises": surprises}
        )

    def learn(self, built: FloatArray, weight: float = 1) -> None:
        """Add probes around plans that a model has made, given as `plans_near` takes them."""
        system, items = self.system, self.pool.candidates
        plans = plans_near(system, built, self.rng)
        plans = replace(plans, weight=weight * plans.weight)
        needs = probes.daily_needs(system, plans)
        levels, short = probes.draw_levels(needs, self.rng)
        operated = probes.operate(system, plans, levels)
        found, unmet = probes.as_probes(plans, levels, operated, system.shares)
        self._probes.append(found)
        wanted = found.unmet if self.rescale else self._wanted(found)  # else scaling adds margins
        self._gaps.append(tuning.TRIAL_WEIGHT * ((unmet.T[items] - wanted) * found.weight))
        exposure = probes.exposure(plans, needs, len(self.context))[items]
        self._exposure.append(tuning.TRIAL_EXPOSURE * exposure)
        weights = probes.probe_weights(plans, short, operated[1] @ system.shares)[probes.BALANCE]
        balances = operated[0, probes.BALANCE].T * weights
        self._stores.append(_Stores(plans, levels, weights, balances))
        self._keep_seasons(balances)

    def widen_margin(self, shortfall: float) -> None:
        """Be more cautious, by enough to enlarge a plan that was too small by this share."""
        effect = tuning.MARGIN_EFFECT * fading(self.pool.k, len(self.context))[0]
        step = max((tuning.WIDER_MARGIN - 1) * self.caution, shortfall / effect)
        self._too_narrow, self.caution = self.caution, self.caution + step

    def narrow_margin(self) -> None:
        """Go halfway to the last margin that was too narrow, which is doubted more each time."""
        self.caution = (self.caution + self._too_narrow) / 2
        self._too_narrow /= 2

    def _keep_seasons(self, series: FloatArray) -> None:
        """Match the yearly wave of items x series too: no assignment can add seasons later."""
        shares = self.system.shares
        for wave in self._waves:
            waves = wave[:, None] * (series - shares @ series)
            self._gaps.append(tuning.SEASON_WEIGHT * (waves - shares @ waves)[self.pool.candidates])

    def match(self, series: FloatArray, weight: float) -> None:
        """Also keep the means of these, given as steps x series."""
        means = self.context.item_means(series)
        size = np.abs(means).mean(axis=0) * np.sqrt(means.shape[1])
        gaps = (means - self.system.shares @ means)[self.pool.candidates]
        self._gaps.append(weight * gaps / np.where(size, size, 1))

    def choose(self) -> Choice:
        """Periods and weights for all that is known so far, their values and the assignment."""
        return self._assigned(self.draft())

    def draft(self, calibrated: bool = True, effort: float = 1) -> Draft:
        """Periods, weights and values for all that is known so far."""
        self._gaps, self._exposure = [np.hstack(self._gaps)], [np.hstack(self._exposure)]
        steps = round(effort * self.max_iter)
        draft = self._valued(*self._matched(steps), calibrated)
        # Kept periods stay real, so with much of the weight they can put a total out of reach.
        if 0 < len(self.pool.kept) < self.pool.k and (missed := self._missed(draft.choice)):
            other = self._valued(*self._matched_beside_kept(steps), calibrated)
            return other if len(self._missed(other.choice)) < len(missed) else draft
        return draft

    def _matched(self, steps: int) -> tuple[IntArray, FloatArray]:
        """The periods and weights that close the gaps best."""
        (gaps,), (exposure,), items = self._gaps, self._exposure, self.pool.candidates
        matcher = Matcher(gaps, self.system.shares[items], tuning.RIDGE, exposure)
        kept = np.searchsorted(items, self.pool.kept)
        members = matcher.search(self.pool.k, kept, steps, self.rng)
        return items[members], matcher.weights(members)

    def _matched_beside_kept(self, steps: int) -> tuple[IntArray, FloatArray]:
        """The same, if each kept period stands only for itself."""
        (gaps,), (exposure,), pool = self._gaps, self._exposure, self.pool
        is_kept, own = np.isin(pool.candidates, pool.kept), self.system.shares[pool.kept]
        free, left = pool.candidates[~is_kept], 1 - own.sum()
        gaps = left * gaps[~is_kept] + own @ gaps[is_kept]
        exposure = np.minimum(exposure[~is_kept], exposure[is_kept].min(axis=0))
        matcher = Matcher(gaps, self.system.shares[free] / left, tuning.RIDGE, exposure)
        members = matcher.search(pool.k - len(own), pool.kept[:0], steps, self.rng)
        items, order = np.unique(np.r_[pool.kept, free[members]], return_index=True)
        return items, np.r_[own, left * matcher.weights(members)][order]

    def _missed(self, choice: Choice) -> list[str]:
        """The totals that scaling should have met, and could not."""
        counts = self.features.importance_of(self.context) > 0
        return missed_totals(self.context, choice, counts) if self.rescale else []

    def _valued(
        self,
        items: IntArray,
        weights: FloatArray,
        calibrated: bool = True,
        shares: FloatArray | None = None,
    ) -> Draft:
        """Give periods their values, under this assignment or else the weights alone."""
        context, kept, columns = self.context, self.pool.kept, self.system.columns
        factors = np.ones((len(items), len(context.columns)))
        profiles = self.system.profiles[:, items]
        if calibrated and self.rescale and len(items) < len(context):
            fields = zip(*(vars(each).values() for each in self._probes), strict=True)
            known = Probes(*map(np.concatenate, fields))
            scaling, profiles = calibrate(
                self.system, items, weights, ~np.isin(items, kept), known, self._wanted(known)
            )
            factors[:, columns[columns >= 0]] = scaling[columns >= 0].T
        shares = np.tile(weights, (len(context), 1)) if shares is None else shares
        choice = Choice(items, shares, kept=kept)
        if self.rescale:
            return Draft(with_totals(context, choice, factors), weights, profiles)
        return Draft(replace(choice, factors=factors), weights, profiles)

    def _assigned(self, draft: Draft, calibrated: bool = True) -> Choice:
        """Blend each period from the draft's, and give them values for that assignment."""
        items = draft.choice.items
        seasons = self._seasons(items, draft.weights, draft.profiles)
        shares = fit_seasonal_assignment(seasons, self.context.mass, items, draft.weights)
        shares = without_dust(shares, items)
        choice = self._valued(items, self.system.shares @ shares, calibrated, shares).choice
        if missed := self._missed(choice):
            warn(
                f"The representatives cannot reach the mean of {listing(missed)} within the "
                f"input's range. Raise k, or keep fewer {self.context.noun}s."
            )
        return choice

    def _wanted(self, found: Probes) -> FloatArray:
        """The energy that each probe should leave on the representatives."""
        margin, carry = fading(self.pool.k, len(self.context))
        return np.asarray(found.unmet + margin * self.caution * found.margin + carry * found.carry)

    def _seasons(self, items: IntArray, weights: FloatArray, profiles: FloatArray) -> FloatArray:
        """What the assignment follows: the balances of a seasonal store, made a little deeper."""
        margin, _ = fading(len(items), len(self.context))
        deeper = 1 + tuning.SEASONAL_MARGIN * self.caution * margin
        blocks = [(self._followed - self.system.shares @ self._followed) * deeper]
        blocks[0][items] /= deeper
        for plans, levels, weight, balances in self._stores:
            own = probes.operate(replace(self.system, profiles=profiles), plans, levels)
            chosen = own[0, probes.BALANCE].T * weight
            block = (balances - self.system.shares @ balances) * deeper + weights @ chosen
            block[items] = chosen
            blocks.append(block)
        return np.hstack(blocks)


def _with_extremes(pool: Pool, extremes: list[int]) -> Pool:
    """The pool with the first of these items kept too, in up to a third of its free places."""
    fresh = [item for item in extremes if item not in pool.kept]
    kept = np.union1d(pool.kept, fresh[: (pool.k - len(pool.kept)) // 3]).astype(np.intp)
    return Pool(pool.k, kept, np.union1d(pool.candidates, kept))
