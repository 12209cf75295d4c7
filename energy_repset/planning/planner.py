"""Choosing periods, learning from the plans that a model makes on them, and choosing again."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from energy_repset.core.choice import Choice
from energy_repset.core.context import ProblemContext
from energy_repset.core.features import Features, Probes
from energy_repset.core.result import RepSetResult
from energy_repset.core.subset_search import Pool
from energy_repset.core.totals import with_totals
from energy_repset.kernels.arrays import FloatArray, IntArray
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
        self.rescale, self.rng, sites = rescale, rng, max(len(features.roles.supply), 1)
        self.caution = features.target.caution * min(sites / tuning.FEW_SITES, 1) ** 0.5
        self._too_narrow = 0.0
        self.system = System.of(context, features.roles).coarse()
        extremes = [
            i for i in features.target.extremes if context.regular[i] and i not in pool.kept
        ]
        kept = np.union1d(pool.kept, extremes[: (pool.k - len(pool.kept)) // 3]).astype(np.intp)
        self.pool = Pool(pool.k, kept, np.union1d(pool.candidates, kept))

        items = self.pool.candidates
        first = matcher_for(context, features, pool.k, features.values[items], items)
        unit = np.sqrt(tuning.RIDGE / first.ridge)  # joining may have put them on another scale
        first.points *= unit
        self._gaps, self._exposure = [first.points], [unit**2 * first.exposure]
        self._probes, self._followed = [features.target.probes], features.target.followed
        self._seasonal: list[tuple[Plans, FloatArray, FloatArray, FloatArray]] = []
        days = context.index[context.axis.bounds[:-1]].day_of_year.to_numpy()
        self._waves = np.array(
            [np.cos(2 * np.pi * days / 365.25), np.sin(2 * np.pi * days / 365.25)]
        )
        means = self.system.profiles.mean(axis=2, dtype=float).T
        means[:, self.system.loads :] /= np.sqrt(len(features.roles.supply) or 1)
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
            surprises.append(float(np.max(model.run(plans)[0] / expected - 1)))
            self.learn(model.as_built(plans))
            if done and surprises[-1] > tuning.SURPRISE:
                self.caution *= tuning.WIDER_MARGIN
            elif done:
                break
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
        self._seasonal.append((plans, levels, operated[0, probes.BALANCE].T * weights, weights))
        self._keep_seasons(self._seasonal[-1][2])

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
        pool, gaps, exposure = self.pool, self._gaps[0], self._exposure[0]
        matcher = Matcher(gaps, self.system.shares[pool.candidates], tuning.RIDGE, exposure)
        kept = np.searchsorted(pool.candidates, pool.kept)
        members = matcher.search(pool.k, kept, round(effort * self.max_iter), self.rng)
        return self._valued(pool.candidates[members], matcher.weights(members), calibrated)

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
        items = draft.choice.items
        seasons = self._seasons(items, draft.weights, draft.profiles)
        shares = fit_seasonal_assignment(seasons, self.context.mass, items, draft.weights)
        shares = without_dust(shares, items)
        return self._valued(items, self.system.shares @ shares, calibrated, shares).choice

    def _wanted(self, found: Probes) -> FloatArray:
        margin, carry = fading(self.pool.k, len(self.context))
        return np.asarray(found.unmet + margin * self.caution * found.margin + carry * found.carry)

    def _seasons(self, items: IntArray, weights: FloatArray, profiles: FloatArray) -> FloatArray:
        """What the assignment follows: the balances of a seasonal store, made a little deeper."""
        margin, _ = fading(len(items), len(self.context))
        deeper = 1 + tuning.SEASONAL_MARGIN * self.caution * margin
        blocks = [(self._followed - self.system.shares @ self._followed) * deeper]
        blocks[0][items] /= deeper
        for plans, levels, balances, weight in self._seasonal:
            own = probes.operate(replace(self.system, profiles=profiles), plans, levels)
            chosen = own[0, probes.BALANCE].T * weight
            block = (balances - self.system.shares @ balances) * deeper + weights @ chosen
            block[items] = chosen
            blocks.append(block)
        return np.hstack(blocks)
