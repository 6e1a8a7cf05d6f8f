"""The one primitive: a family fits a frozen probe, and the probe gives log₂ probabilities."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from vinfo.errors import VinfoError, warn
from vinfo.examples import Examples

# Part of every cached fit's key. Raise it whenever a family or a code would give another answer.
SOLVER_VERSION = 4


class Probe(Protocol):
    """A fitted, frozen predictor of classes.

    One of real labels has, in place of `classes` and `log2_probabilities`, `log2_densities(examples)`: log₂
    of its density at each example's label. For the score R² it also has `means(examples)`.
    """

    @property
    def classes(self) -> tuple[Any, ...]:
        """The labels, in the order of the columns."""

    @property
    def details(self) -> dict[str, Any]:
        """What the fit chose and whether it converged, for provenance. A probe may leave it out."""

    def log2_probabilities(self, examples: Examples) -> np.ndarray:
        """One row an example and one column a class. Each row's probabilities sum to 1."""


class Family(Protocol):
    """The settings of a kind of probe. Any object with this method works with every measure but evidence.

    For the evidence, it also needs `integrate(train, given)`, which returns an `Integral`. To make
    intervals faster it may have `refits`, as `Affine` does.
    """

    def fit(
        self, train: Examples, given: Sequence[str], *, seed: int = 0, start: Probe | None = None
    ) -> Probe:
        """Fit on the sources in `given`. `start`, an earlier probe on those sources, only saves time."""


class Integral(NamedTuple):
    """A family's marginal likelihood under some of `choices` equally likely priors."""

    #: The most probable parameters under the best prior.
    probe: Any
    #: For each prior that was tried: `total_bits`, `fit_bits`, `occam_bits`, `prior_precision`, `converged`.
    rows: list[dict[str, Any]]
    choices: int
    effective_parameters: float
    parameters: int
    hessian: str = "exact"


def as_family(family: Any) -> Family:
    """`family` itself or, for a scikit-learn classifier, the family that fits it."""
    if isinstance(family, type) or not hasattr(family, "fit"):
        raise VinfoError(
            f"{family!r} is not a family. Pass an object with a fit method, such as vinfo.MLP() or "
            "scikit-learn's LogisticRegression()."
        )
    if not hasattr(family, "get_params"):
        return family
    from vinfo.families.scikit import Classifier

    return Classifier(family)


def details_of(probe: Probe) -> dict[str, Any]:
    """The probe's details. One that does not say otherwise has converged."""
    return {"converged": True, **getattr(probe, "details", {})}


def switched_off(details: Mapping[str, Any], sources: Sequence[str]) -> bool:
    """Whether the probe with these `details` ignores all of `sources`: their prior precision is infinite."""
    precisions = details.get("prior_precisions") or {}
    return bool(sources) and all(source in precisions and precisions[source] is None for source in sources)


def log2_probabilities(probe: Probe, examples: Examples) -> np.ndarray:
    """What the probe predicts, with a column for each of `examples.classes`, in their order.

    Every measure asks through this function, which refuses whatever would give wrong bits.
    """
    column = {label: index for index, label in enumerate(getattr(probe, "classes", examples.classes))}
    found, who = _ask(probe, "log2_probabilities", examples, len(column))
    if fault := _fault(found, np.ones(len(column)), 1e-3):
        raise VinfoError(f"{who} returned {fault}")
    # A class that the probe lacks, and that no example has, gets the last column: a probability of 0.
    columns = np.array([column.get(label, -1) for label in examples.classes])
    if len(missing := examples.labels[columns[examples.y] < 0]):
        raise VinfoError(
            f"{type(probe).__name__}.classes lacks the class {missing.item(0)!r}. Give a probability to each "
            "of train.classes, even one that no training example has."
        )
    return np.column_stack([found, np.full(len(found), -np.inf)])[:, columns]


def log2_densities(probe: Any, examples: Examples) -> np.ndarray:
    """log₂ of the probe's density at each real label. It refuses whatever would give wrong bits."""
    found, who = _ask(probe, "log2_densities", examples)
    if not np.ptp(examples.y):
        return found
    # Integrate one example's density over the labels, on a grid that closes in on its peak.
    steps = np.geomspace(1e-10, 1e5, 700) * np.ptp(examples.y)
    copies, peak = examples.subset(np.full(2 * len(steps), found.argmax())), examples.y[found.argmax()]
    for _ in range(6):
        grid = peak + np.concatenate([-steps[::-1], steps])
        with np.errstate(all="ignore"):
            on_grid = np.fmax(probe.log2_densities(copies.with_labels(grid)), -np.inf)  # NaN counts as 0.
        if not (fault := _fault(on_grid, np.gradient(grid), 0.05)):
            return found
        peak = grid[on_grid.argmax()]
    raise VinfoError(f"{who} returned {fault}")


def _ask(probe: Any, method: str, examples: Examples, *columns: int) -> tuple[np.ndarray, str]:
    """What the probe's `method` returns for these examples, and its name for a message."""
    who, shape = f"{type(probe).__name__}.{method}", (len(examples), *columns)
    if not hasattr(probe, method):
        raise VinfoError(
            f"There is no {who}. A family's fit must return a probe: one with log2_probabilities for "
            "classes, or with log2_densities, as vinfo.Gaussian() gives, for labels in vinfo.Real."
        )
    found = np.asarray(getattr(probe, method)(examples), dtype=np.float64)
    if found.shape != shape:
        raise VinfoError(f"{who} has shape {found.shape}, and needs {shape}: one row an example.")
    if len(rows := np.nonzero(~(found < np.inf))[0]):
        value = "NaN" if np.isnan(found[rows[0]]).any() else "infinity"
        raise VinfoError(f"{who} returned {value} in row {rows[0]}. Does it divide by 0?")
    return found, who


def _fault(found: np.ndarray, widths: np.ndarray, tolerance: float) -> str | None:
    """None if 2 ** found, summed with these `widths`, comes to 1. Otherwise the likely mistake."""

    def is_one(values: np.ndarray) -> bool:
        return np.allclose(values @ widths, 1, rtol=0, atol=tolerance)

    with np.errstate(all="ignore"):
        if is_one(powers := np.exp2(found)):
            return None
        if is_one(np.exp(found)):
            return "natural logarithms. Divide them by np.log(2) to get base 2."
        if is_one(found):
            return "probabilities or densities. Return np.log2 of them."
        return (
            "probabilities that do not sum to 1: their sum or integral is about "
            f"{np.mean(powers @ widths):.3g}, not 1. If they are logits, take the softmax, then np.log2. A "
            "density needs its constant, and one of standardised labels must be divided by their deviation."
        )


def surprisals(probe: Any, examples: Examples, predicted: np.ndarray | None = None) -> np.ndarray:
    """−log₂ of the probability, or for real labels the density, that the probe gives to each example's label.

    `predicted` saves asking again, if `log2_probabilities(probe, examples)` is at hand.
    """
    if examples.real:
        bits = -log2_densities(probe, examples)
    else:
        predicted = log2_probabilities(probe, examples) if predicted is None else predicted
        bits = -predicted[np.arange(len(examples)), examples.y]
    if ruled_out := np.isinf(bits).sum():
        warn(
            f"{type(probe).__name__} gives {ruled_out:,} labels a probability of 0, so its entropy is "
            f"infinite. Give every {'value' if examples.real else 'class'} a little."
        )
    return bits
