"""Choosing an affine probe's prior by its loss on held-out training examples.

With a precision for each source this is banded ridge regression. The search moves by factors of three, and
each fit starts from the nearest one so far.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch

from vinfo.examples import Examples
from vinfo.families.descent import TOLERANCE, Descent
from vinfo.families.linear import CROSS_VALIDATED, detection_nats, validation_folds
from vinfo.families.plateau import promising_precisions
from vinfo.families.search import Prior, Search, nearest
from vinfo.families.solver import Point

_MOST_NATS = 20.0  # Of one held-out example, so that no single outlier decides.
# On separable examples a weak prior leaves a training loss so small that float32 rounds its gradient away.
_LEAST_NATS = torch.finfo(torch.float32).eps


class Choice(NamedTuple):
    """A prior, parameters near its minimum, and a prior with the last source on if that is off."""

    prior: Prior
    parameters: torch.Tensor
    kept_on: Prior | None = None


def too_few(train: Examples, shared: bool = False) -> bool:
    """Whether a choice would be mostly noise. A shared prior is chosen on one fifth, so it needs more."""
    return (shared or len(train) < 200) and len(np.unique(train.groups)) < 10


def choose(descent: Descent, seed: int) -> Choice:
    """The prior for all the training examples."""
    train, lengths, shared = descent.train, descent.lengths, descent.shared
    if too_few(train, shared):  # Each logit gets a prior variance of 1.
        varying = 1 if shared else np.count_nonzero(lengths)
        return Choice(
            tuple(float(varying * each) or math.inf for each in lengths), descent.parameters_of(None)
        )

    def on_folds(every: bool) -> Choice:
        folds = validation_folds(train, seed, every)
        masks = folds != np.arange(folds.max() + 1)[:, None]
        return Validation(descent, masks, folds[None]).choose(0, _first_guess(descent), leaps=len(lengths))

    small = len(train) <= CROSS_VALIDATED
    choice = on_folds(small and not shared)
    # One fifth can miss a real gain by chance. So, where it is affordable, all five folds confirm an "off".
    if choice.kept_on and not small and not descent.large and len(train) * len(train.classes) < 1e6:
        return on_folds(True)
    return choice


def choose_again(descent: Descent, masks: np.ndarray, whole: Mapping[str, float]) -> list[Choice]:
    """A prior for each refit, starting from that of the `whole` set, which has looked past any plateau.

    Each mask holds out its own parts in turn, so masks share fits: a jackknife over fifths needs 10, not 20.
    The list is empty unless each mask is made of a few parts.
    """
    parts, part = np.unique(masks.T, axis=0, return_inverse=True)
    if len(parts) > 6 or parts.sum(0).min() < 3:
        return []
    fitted = parts.T[:, None] & ~np.eye(len(parts), dtype=bool)
    fitted, index = np.unique(fitted[parts.T], axis=0, return_inverse=True)
    scorers = np.full(parts.T.shape, -1)
    scorers[parts.T] = index.ravel()
    validation = Validation(descent, fitted[:, part.ravel()], scorers[:, part.ravel()])
    pairs = zip(descent.scaling.given, _first_guess(descent), strict=True)
    guess = [whole[name] if whole[name] < math.inf else first for name, first in pairs]
    return [validation.choose(index, guess) for index in range(len(masks))]


def _first_guess(descent: Descent) -> list[float]:
    """Where the search tends to end, which is at a stronger prior for a baseline of vectors."""
    bands = descent.scaling.bands
    strong = [descent.shared or band.numeric and band is not bands[-1] for band in bands]
    return [length / (3 if each else 9) for length, each in zip(descent.lengths, strong, strict=True)]


class Validation:
    """Held-out losses for one or more searches, from fits that they share.

    Each of `masks` gives the rows of one fit. Each row of `scorers` belongs to a search, and says which fit
    scores each example, or -1 if none does.
    """

    def __init__(self, descent: Descent, masks: np.ndarray, scorers: np.ndarray) -> None:
        self.descent, self.masks, self.scorers = descent, masks, scorers
        self._losses: dict[Prior, np.ndarray] = {}
        self._parameters: dict[Prior, torch.Tensor] = {}
        self._recent: dict[Prior, Point] = {}  # A point holds every logit, so only two are kept.

    def choose(self, index: int, guess: Sequence[float], leaps: int = 0) -> Choice:
        """Run one search from `guess`, looking past a plateau up to `leaps` times."""
        descent, rows = self.descent, np.flatnonzero(self.scorers[index] >= 0)
        folds, span, detection = self.scorers[index, rows], descent.span, detection_nats(len(rows))
        # Smaller differences than the margin are the solver's. A weaker prior must also win by half a nat, or
        # a few easy examples breed overconfidence.
        margin = (3e-4 if descent.large else 1e-4) * len(rows)
        search = Search(
            lambda prior: self._loss(prior)[index],
            descent.lengths,
            descent.shared,
            margins=(max(margin, 0.5), margin),
            brisk=descent.large,
        )
        search.start(guess)
        for _ in range(leaps):
            errors = (descent.targets - self._point(search.prior(search.best)).probabilities)[folds, :, rows]
            hints = promising_precisions(span.design, rows, errors.cpu().numpy(), span.plain)
            if not search.leap(hints, detection):
                break
        kept_on = None if descent.shared else search.switch_off(detection)
        prior = search.interpolated()
        parameters = self._parameters[search.prior(search.best)][np.unique(folds)].mean(0, keepdim=True)
        return Choice(prior, parameters, kept_on)

    def _point(self, prior: Prior) -> Point:
        return self._recent.get(prior) or self.descent.at(self._parameters[prior])

    def _loss(self, prior: Prior) -> np.ndarray:
        """For each search, in nats over all its held-out examples. A fit that found no minimum loses."""
        if prior not in self._losses:
            # Any looser, and a weaker prior would win by descending further.
            descent, tolerance = self.descent, min(TOLERANCE, 50 * self.descent.tolerance)
            if self._losses:
                near = nearest(self._parameters, prior)
                self._recent = {near: (start := self._point(near))}
                if descent.large and not descent.is_weak([prior]):
                    tolerance *= 10  # From a neighbour's minimum, each round gains about a tenth of the last.
            else:
                start = descent.at(descent.parameters_of(None))
            point, converged = descent.solve([prior], self.masks, start, tolerance)
            nats = point.surprisals(descent.y)[:, 0].clamp(max=_MOST_NATS).cpu().numpy()
            if descent.is_weak([prior]) and nats[self.masks].mean() < _LEAST_NATS:
                converged = False
            scored = np.take_along_axis(nats, self.scorers, 0) * (self.scorers >= 0)
            self._recent[prior], self._parameters[prior] = point, point.parameters
            self._losses[prior] = scored.sum(1, dtype=float) + (0 if converged else math.inf)
        return self._losses[prior]
