# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Probing is estimation
#
# **A probe has a finite training set and a finite test set. How close does it come to the
# $\mathcal{V}$-information, and what does its interval promise?**
#
# Sooner or later a study will tell you that a layer adds −0.14 bits, with a tight interval, although
# information cannot be negative. Nothing is broken. The definition speaks of the best probe and of all
# possible text, and you had one trained probe and one test set. In this chapter we simulate data whose true
# answers we know, and watch the estimates miss them. It starts from §2.5 and Appendix B of
# {cite:t}`hewitt2021`.
#
# *Prerequisites:* [Conditional probing](conditional_probing.py) and [Usable
# information](usable_information.py). *Running time:* about twenty seconds, with no model.

# %% tags=["parameters"]
seed = 0  # draws the synthetic distributions and every sample; 0 or more
largest_train = 25600  # the largest training set on the way to the limit, from 1,600 to 102,400
n_test = 10000  # test examples on the way to the limit, from 2,000 to 50,000
trials = 50  # studies repeated to count how often an interval covers, from 50 to 500
weak_precision = 0.02  # the prior precision that lets the synthetic probes overfit, from 0.001 to 10
recompute = False  # True computes the two recorded RoBERTa runs afresh, which needs the model and the corpus

# %%
from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import entr, expit
from scipy.stats import binom, norm

import vinfo
from vinfo import theory
from vinfo.chapters import read_parameters, say, show
from vinfo.folds import deal
from vinfo.plots.style import COLOURS, GREY, MARKERS, subplots

read_parameters("probing_is_estimation", globals())  # papermill passes most values as text

rng = np.random.default_rng(seed)

# %% [markdown]
# ## Two substitutions
#
# The definition has two things that we cannot compute, an infimum (the best that any member of a family can
# do) and an expectation over a distribution. Probing replaces each with a finite set of examples.
#
# | the definition has | probing has |
# |---|---|
# | $\inf_{f \in \mathcal{V}}$ | the probe $\hat f$ that minimises the loss on a training set (Eq. 9) |
# | $\mathbb{E}$ | the mean over a separate test set |
#
# So a probe's mean test surprisal, $\hat H$, estimates a $\mathcal{V}$-entropy, and the two kinds of probing
# estimate two differences:
#
# $$\begin{aligned}
# & \text{baselined (Eq. 10):} \\
# & \quad \hat H(B) - \hat H(\phi) \\
# & \quad \approx I_\mathcal{V}(\phi \to Y) - I_\mathcal{V}(B \to Y), \\
# & \text{conditional (Eq. 11):} \\
# & \quad \hat H(B) - \hat H(B, \phi) \\
# & \quad \approx I_\mathcal{V}(\phi \to Y \mid B).
# \end{aligned}$$
#
# Each substitution brings its own error.
#
# :::{prf:proposition} Fitting error and sampling error
# :nonumber:
#
# Let $L(\hat f)$ be the expected surprisal of the fitted probe. Then
#
# $$\hat H = H_\mathcal{V} + \underbrace{L(\hat f) - H_\mathcal{V}}_{\text{fitting error}} +
# \underbrace{\hat H - L(\hat f)}_{\text{sampling error}}.$$
#
# The fitting error is never negative. If the test set played no part in choosing $\hat f$, the sampling error
# has mean zero.
# :::
#
# :::{prf:proof}
# $\hat f$ is in $\mathcal{V}$, so its loss is at least the infimum. With $\hat f$ fixed, $\hat H$ is an
# average of terms that each have expectation $L(\hat f)$.
# :::
#
# An estimated entropy is therefore too high on average. An estimated *information* is a difference, so it is
# off by the difference of two fitting errors. The probe with more inputs usually has the larger one, and so
# **conditional information is usually underestimated**.
#
# ## A distribution whose answer we know
#
# Take four labels. The baseline has 10 values and the representation 40, and they are independent given the
# label. Then $\log p(y \mid b, \phi)$ is a term in $b$ plus a term in $\phi$, up to normalisation. An affine
# probe on one-hot inputs can express that, so the $\mathcal{V}$-entropies are Shannon's. `vinfo.theory`,
# which we call the checker, computes them exactly by going through every case.

# %%
p_b, p_phi = (0.9 * rng.dirichlet(np.full(size, 0.5), 4) + 0.1 / size for size in (10, 40))
joint = np.einsum("yb,yp->bpy", p_b, p_phi) / 4

truth = {
    "conditional": theory.shannon_information(joint, 1, known=[0]),
    "baselined": theory.shannon_information(joint, 1) - theory.shannon_information(joint, 0),
}


def examples(cells):
    b, phi, y = np.unravel_index(cells, joint.shape)
    return vinfo.Examples({"B": vinfo.Categorical(b), "phi": vinfo.Categorical(phi)}, y, classes=range(4))


def draw(n):
    return rng.choice(joint.size, size=n, p=joint.ravel())


# %% [markdown]
# :::{admonition} Predict
# We train on more and more examples, and keep one large test set. Will the estimates come at the truth from
# above, from below, or from both sides? Will their 95% intervals contain it?
# :::

# %%
affine, test = vinfo.Affine(prior_precision=1.0), examples(draw(n_test))
sizes = np.geomspace(100, largest_train, 5).round().astype(int)
estimates = {"conditional": [], "baselined": []}
for n in sizes:
    train = examples(draw(n))
    of_b, of_phi, of_both = (
        vinfo.v_entropy(train, test, given, family=affine) for given in (["B"], ["phi"], ["B", "phi"])
    )
    estimates["conditional"].append(of_b - of_both)
    estimates["baselined"].append(of_b - of_phi)


# %% tags=["hide-input"]
def plot_estimates(axes, positions, values, measure):
    bits = np.array([estimate.bits for estimate in values])
    reach = np.abs(np.array([estimate.interval() for estimate in values]).T - bits)
    look = {"color": COLOURS[measure], "marker": MARKERS[measure], "markersize": 5, "capsize": 3}
    axes.errorbar(positions, bits, reach, label=measure, **look)


for measure, (first, *_, last) in estimates.items():
    low, high = last.interval()
    allowance = 1.25 * (high - low) + 200 / largest_train  # five standard errors, and some fitting error
    assert abs(last.bits - truth[measure]) < allowance and first.bits < truth[measure]

figure, axes = subplots()
for measure in estimates:
    plot_estimates(axes, sizes, estimates[measure], measure)
    axes.axhline(truth[measure], color=COLOURS[measure], linestyle="--", linewidth=1)
axes.set(xscale="log", xlabel="training examples", ylabel="information (bits)")
axes.legend(frameon=False, loc="lower right")
show(
    figure,
    caption="Live run on the synthetic distribution. Both estimates converge to the exact values (dashed). "
    "On the left they are far too low, by more than their 95% intervals allow.",
    alt="Conditional and baselined estimates against the size of the training set. Each rises to meet a "
    "dashed horizontal line.",
)

# %% [markdown]
# Both curves come from below. With 100 examples, each of the representation's 40 values has been met only two
# or three times, so a probe that reads it is poorly fitted. The baseline's probe has only 10 values to learn.
# More examples close the gap.
#
# ## What an interval covers
#
# The intervals on the left miss the dashed lines, and yet they are not wrong. They answer another question:
# **what does this family gain, on average, when it is trained on this many examples?** Call that the
# *expected gain*. It lies below the $\mathcal{V}$-information by the average fitting error, and one study
# misses it for two reasons: the luck of its test set, and the luck of its training set.
#
# The first is easy to measure. A test example contributes the difference of the two probes' surprisals, which
# is called its *pointwise* information {cite:p}`ethayarajh2022`. The estimate is the mean of those, and a
# mean has a standard error.


# %%
def pointwise(train, test):
    narrow, wide = (affine.fit(train, given).log2_probabilities(test) for given in (["B"], ["B", "phi"]))
    return (wide - narrow)[np.arange(len(test)), test.y]


train, test = examples(draw(100)), examples(draw(2000))
evaluation_error = pointwise(train, test).std(ddof=1) / np.sqrt(len(test))

# %% [markdown]
# The second seems to need more training sets, and we have only one. The **jackknife** makes do with it. Leave
# out a fifth of the training examples, fit both probes again, and score them on the same test set. Do that
# for each fifth, to get five gains $g_j$ with mean $\bar g$. They share most of their examples, so they
# differ far less than gains from five new training sets would. This formula scales their spread back up:
#
# $$s_\text{training}^2 = \frac{4}{5} \sum_{j=1}^{5} (g_j - \bar g)^2.$$

# %%
fifth = deal(train.groups, 5, seed=0)  # the fifths that vinfo uses
gains = np.array([pointwise(train.subset(fifth != j), test).mean() for j in range(5)])
training_error = np.sqrt(4 / 5 * ((gains - gains.mean()) ** 2).sum())

estimate = vinfo.v_information(train, test, "phi", given=["B"], family=affine)
by_hand = {"training": training_error, "evaluation": evaluation_error}
assert np.allclose(list(by_hand.values()), list(estimate.standard_errors.values()), rtol=0.05)
pd.DataFrame({"by hand": by_hand, "vinfo": estimate.standard_errors}).round(3)

# %% [markdown]
# The larger of the two tells you which kind of data to get more of. Their squares add, and the interval
# reaches two to three times the combined error to each side. It needs more than the familiar 1.96, because an
# error that is judged from five numbers is itself unsure (this is Student's $t$).
#
# Does it work? Here we can repeat the whole study many times, each with a new training set and a new test
# set, and count how often the interval holds the expected gain.
#
# :::{admonition} Predict
# Many papers give an interval for the test set alone, as if the probes were exact. With 100 training examples
# and 2,000 test examples, how often will such a "95%" interval hold the expected gain?
# :::

# %%
repeats = [
    vinfo.v_information(examples(draw(100)), examples(draw(2000)), "phi", given=["B"], family=affine)
    for _ in range(trials)
]
expected_gain = np.mean([each.bits for each in repeats])
intervals = {
    "test set alone": np.array([vinfo.Estimate(each.pointwise).interval() for each in repeats]),
    "training set and test set": np.array([each.interval() for each in repeats]),
}


def covers(ends, target):
    return (ends[:, 0] <= target) & (target <= ends[:, 1])


# %% tags=["hide-input"]
partial, full = (covers(ends, expected_gain) for ends in intervals.values())
assert expected_gain < truth["conditional"] and partial.sum() < full.sum()
assert full.sum() >= binom.ppf(1e-5, trials, 0.9)  # a sound interval almost never falls below this

figure, panels = subplots(1, 2, sharey=True)
for panel, (title, ends) in zip(panels, intervals.items(), strict=True):
    study, held = np.arange(1, 51), covers(ends, expected_gain)[:50]
    panel.vlines(study[held], *ends[:50][held].T, color=COLOURS["conditional"], linewidth=1, label="holds it")
    panel.vlines(study[~held], *ends[:50][~held].T, color="black", linewidth=2.5, label="misses")
    panel.axhline(expected_gain, color=GREY, label="expected gain")
    panel.axhline(truth["conditional"], color=GREY, linestyle="--", label="$\\mathcal{V}$-information")
    panel.set(title=title, xlabel="study")
panels[0].set_ylabel("conditional information (bits)")
figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
show(
    figure,
    caption="Live run: 95% intervals from fifty studies, each with 100 training examples of its own. The "
    "estimates are the same in both panels. Thick intervals miss the expected gain (solid line).",
    alt="Two panels of vertical intervals about a solid horizontal line, below a dashed one. On the left "
    "they are short, and many miss the solid line. On the right they are longer, and nearly all cross it.",
)

# %%
say(f"""
    Of {trials} intervals for the test set alone, **{partial.mean():.0%}** hold the expected gain. With the
    jackknife, **{full.mean():.0%}** do. That is `vinfo`'s default, and `interval="evaluation"` gives the
    other kind, for a family that is too slow to fit five more times. (So few studies pin these shares down
    only roughly. Raise `trials` for a closer count.)
""")

# %% [markdown]
# Look at the dashed line too. **No interval bounds what more training examples would find.** To judge that on
# real data, call `vinfo.learning_curve`, which fits to more and more of the training set, and see whether the
# estimate is still moving.
#
# Both standard errors assume that the examples are independent. Break that assumption: write each of 50 test
# examples ten times, and treat the 500 as strangers. Then name the copies as one *group*, so that they count
# once.

# %%
gain, copies = estimate.pointwise, np.arange(500) // 10
tests = [rng.choice(gain, 50).repeat(10) for _ in range(500)]
as_strangers, as_groups = (
    covers(np.array([vinfo.Estimate(each, groups).interval() for each in tests]), gain.mean()).mean()
    for groups in (None, copies)
)

# %%
assert as_strangers < 0.7 and as_groups > 0.88
say(f"""
    As strangers, {as_strangers:.0%} of the intervals hold these probes' mean gain, and as groups
    {as_groups:.0%}. The words of a sentence, and the sentences of a document, are partly copies of one
    another. So `vinfo` keeps each group whole, in the standard error and in the fifths.
""")

# %% [markdown]
# ### The same count on harder cases
#
# One toy proves little. This table is a **recorded** run of `python -m benchmarks.coverage`, which repeats
# each study 200 times with the default probe. The SST-2 and "claims to cities" rows use MiniLM's sentence
# vectors, and in the latter the test set comes from another domain. The other vectors are simulated. Under
# *folds* there is no separate test set: each part of the data is scored by a probe trained on the rest. A
# number of rows is the size of the training set.

# %% tags=["hide-input"]
benchmark = pd.read_csv(files("vinfo") / "assets" / "coverage.csv", index_col=["setting", "case"])
headings = {"evaluation_only": "test set alone", "covered": "with the jackknife"}
benchmark[list(headings)].rename(columns=headings).map("{:.1%}".format)

# %% tags=["hide-input"]
counted = benchmark[benchmark["counted"]]
say(f"""
    Over the {len(counted)} main cases (all but the best sets and the last row), the intervals hold the truth
    {counted["covered"].mean():.0%} of the time, and never less than {counted["covered"].min():.0%}. Those for
    the test set alone manage {counted["evaluation_only"].mean():.0%}. Each figure is good to a few points.
    Where most draws find a signal, an interval is {counted.query("detected > 0.5")["width_ratio"].min():.1f}
    to {counted.query("detected > 0.5")["width_ratio"].max():.1f} times as wide as it would be if we knew the
    true error: on small sets the jackknife tends to overstate it.
""")

# %% [markdown]
# A *best set* answers "which layer is best?". The highest point of a noisy curve is often not the true peak,
# so `results.best_layers()` keeps every layer that no other clearly beats. Those rows count how often the
# true best is among them.
#
# ## A synthetic network
#
# The remaining effects need wide inputs, so here is a toy network with 40 dimensions a layer. The label is
# $\pm 1$, and every dimension carries unit Gaussian noise. One dimension of the baseline is shifted by the
# label: that is what the word says. Each layer keeps a copy of that dimension, which fades with depth, and
# has a second, for context, which grows.

# %%
rng = np.random.default_rng(seed)  # afresh, so that what follows does not depend on `trials`
width, word = 40, 1.2
kept = {1: 1.0, 2: 0.95, 3: 0.7, 4: 0.3}  # each layer's correlation with the baseline's noise
context = {1: 0.7, 2: 1.0, 3: 1.15, 4: 1.25}  # how far the label shifts its second dimension


def network(n):
    y = rng.choice([-1, 1], size=n)
    sources = {"B": rng.normal(size=(n, width))}
    sources["B"][:, 0] += word * y
    for layer, r in kept.items():
        phi = sources[f"layer {layer}"] = rng.normal(size=(n, width))
        phi[:, 0] = r * sources["B"][:, 0] + np.sqrt(1 - r**2) * phi[:, 0]
        phi[:, 1] += context[layer] * y
    sources |= {"zeros": np.zeros((n, width)), "copy": sources["B"]}
    return vinfo.Examples(sources, y)


train, test = network(700), network(5000)

# %% [markdown]
# ### Zeros change nothing, but a copy does
#
# The paper's baseline probe sees $[B; \mathbf{0}]$: the zeros are the constant $\bar a$.
#
# :::{prf:proposition} Padding
# :nonumber:
#
# With a Gaussian prior of precision $\lambda$ on the weights, the probe on $[B; \mathbf{0}]$ predicts as the
# probe on $B$ does. The probe on $[B; B]$ predicts as the probe on $B$ does at precision $\lambda / 2$.
# :::
#
# :::{prf:proof}
# Weights on zeros change no prediction, so the prior sets them to zero. With a copy, predictions depend only
# on $W = W_1 + W_2$. The penalty $\frac{\lambda}{2}(\lVert W_1 \rVert^2 + \lVert W_2 \rVert^2)$ is least when
# $W_1 = W_2 = W / 2$, and it is then $\frac{\lambda / 2}{2} \lVert W \rVert^2$.
# :::


# %%
@cache
def entropy(*given, precision="auto"):
    return vinfo.v_entropy(train, test, given, family=vinfo.Affine(precision), seed=seed)


alone, padded = entropy("B", precision=300), entropy("B", "zeros", precision=300)
doubled, halved = entropy("B", "copy", precision=300), entropy("B", precision=150)

# %%
assert abs(alone.bits - padded.bits) < 1e-3 and abs(doubled.bits - halved.bits) < 1e-3
assert alone.bits - doubled.bits > 0.02
say(f"""At $\\lambda = 300$, the probe on $B$ scores {alone.bits:.3f} bits, and with zeros {padded.bits:.3f}.
    With a copy it scores {doubled.bits:.3f}, as does $B$ alone at $\\lambda = 150$ ({halved.bits:.3f}). So
    under a prior that is too strong, a mere copy seems to add {alone.bits - doubled.bits:.2f} bits. This is
    one way to *over*estimate conditional information, and a reason to let each probe choose its prior.""")

# %% [markdown]
# ### Estimates that the theory forbids
#
# By [Proposition 1](proposition_1.py), noise has no information, and nothing has less. Conditional
# information is also never below baselined information, because their difference is $I_\mathcal{V}(B \to Y
# \mid \phi)$. Estimates obey neither rule. Layer 1 holds all that the baseline knows, so there the two
# measures are equal in truth. We estimate both under the same mild prior.

# %%
conditional_less_baselined = entropy("layer 1", precision=1) - entropy("B", "layer 1", precision=1)

# %%
assert conditional_less_baselined.bits < 0
say(f"""
    With $\\lambda = 1$, conditional less baselined information at layer 1 is {conditional_less_baselined}.
    The truth is 0.
""")

# %% [markdown]
# The wider probe has more weights to learn from the same examples, and when the extra
# inputs bring nothing, its extra fitting error is all that is left. `vinfo` does not clip such estimates at
# zero, since their size tells you how large that error is.
#
# :::{admonition} Reading the paper's Table 1
# For sentiment at ELMo's first layer, the published conditional figure is 0.17 bits and the baselined figure
# 0.18. The true values cannot be in that order, so the difference is estimation error.
# :::
#
# ## A prior for each source
#
# How bad can that get? Give a probe a baseline of 6 useful columns, and 1,500 examples. Then offer it 700
# columns of pure noise as well. Noise says nothing about the label, so the true conditional information is 0.
#
# :::{admonition} Predict
# The probe may choose the strength of its prior (its L2 penalty) on held-out training examples, but it must
# use **one** strength for all 706 columns. How close to 0 will the estimate be?
# :::

# %%
useful, noise = rng.normal(size=(4500, 6)), rng.normal(size=(4500, 700))
labels = (useful @ rng.normal(size=(6, 3)) + rng.gumbel(size=(4500, 3))).argmax(axis=1)
splits = vinfo.Examples({"useful": useful, "noise": noise}, labels).split(2 / 3, seed)

of_noise = {
    prior: vinfo.v_information(*splits, "noise", given=["useful"], family=vinfo.Affine(prior), seed=seed)
    for prior in ("shared", "auto")
}
of_noise["shared"]

# %% [markdown]
# The estimate is far below zero, and its interval is tight. The probe faced a choice with no good answer. A
# weak prior lets it fit the noise. A strong one silences the noise, and the useful columns with it.
#
# The *family* is not at fault. It contains the probe that puts zero weight on the noise: that is the paper's
# [optional ignorance](predictive_families.py), and it is why the true information cannot be negative. But the
# *learner* has no way to reach that probe. So we grant optional ignorance to the learner too. Each source $s$
# gets a precision $\lambda_s$ of its own, and the probe minimises
#
# $$\sum_i -\ln p(y_i \mid x_i) + \sum_s \frac{\lambda_s}{2} \lVert W_s \rVert^2,$$
#
# where $W_s$ are the weights on that source. This is known as *banded* ridge regression. One of the choices
# is always $\lambda_s = \infty$, which switches the source **off**. The wider probe is then exactly the
# baseline's probe. This is `vinfo.Affine("auto")`, the default.

# %%
of_noise["auto"]

# %% tags=["hide-input"]
assert of_noise["shared"].interval()[1] < -0.1 and abs(of_noise["auto"].bits) < 0.02

# %% [markdown]
# A source stays on only if it lowers the loss on held-out training examples, by 2 nats in all. Up to 2,500
# examples, every one of them is held out in turn (five-fold cross-validation), so that no one lucky split
# decides. Noise passes that test now and then, but only under so strong a prior that it changes next to
# nothing.
#
# **Off means "not detected", and never "absent".** A true gain can be too small to see in the examples at
# hand. How small? Here a second source shifts the log-odds of a binary label by a little, and we count how
# often it is detected in ten draws of 1,500 training examples.


# %%
def faint(shift):
    x = rng.normal(size=(4500, 8))
    labels = rng.logistic(size=4500) < x[:, 0] + shift * x[:, 4]
    splits = vinfo.Examples({"B": x[:, :4], "phi": x[:, 4:]}, labels).split(2 / 3)
    return vinfo.v_information(*splits, "phi", given=["B"], interval="evaluation")  # we need no refits here


# %% tags=["hide-input"]
z, weights = np.polynomial.hermite_e.hermegauss(40)  # for means over a standard normal
weights /= weights.sum()


def logistic_entropy(size):
    """Of a binary label whose log-odds are normal, with this deviation."""
    return weights @ (entr(expit(size * z)) + entr(expit(-size * z))) / np.log(2)


def true_gain(shift):
    """Without the second source, the best slope on the first is a little under 1."""
    p = expit(z[:, None] + shift * z) @ weights
    without = minimize_scalar(lambda w: weights @ (np.logaddexp(0, w * z) - p * w * z)).fun / np.log(2)
    return without - logistic_entropy(np.hypot(1, shift))


draws = {shift: [faint(shift) for _ in range(10)] for shift in (0, 0.1, 0.2, 0.4)}
detection = pd.DataFrame(
    {
        "true gain (bits)": map(true_gain, draws),
        "detected, of 10": [sum(each.detected for each in found) for found in draws.values()],
        "mean estimate (bits)": [np.mean([each.bits for each in found]) for found in draws.values()],
    },
    pd.Index(draws, name="shift"),
)
assert (detection["true gain (bits)"] - detection["mean estimate (bits)"]).abs().max() < 0.008
detection.round(3) + 0  # adding 0 turns −0.000 into 0.000

# %% [markdown]
# What goes undetected is a few thousandths of a bit, and a gain of two hundredths is found nearly every time.
# A wider source hides a gain better, since the probe must first find it among many columns, and more examples
# reveal a smaller one. That is why `vinfo` says "not detected at this sample size". Its interval
# allows for a gain that this many examples could have missed, and for what the probe would have scored with
# the source kept on. Like any interval, it says nothing of what more examples would find.
#
# ## How overfitting can reverse the two measures
#
# The paper's finding is a pair of shapes: with depth, baselined information decays while conditional
# information holds up. Our network is built to have those shapes, and we can compute them. If the label
# shifts a unit Gaussian by $\pm s$, the log-odds are $2 s x$, which is affine. Shifts in independent
# dimensions add as squares.


# %%
def exact_entropy(*shifts):
    s = np.linalg.norm(shifts)
    return norm.expect(lambda x: np.logaddexp(0, -2 * s * x), loc=s) / np.log(2)


of_word = exact_entropy(word)
exact = {
    "conditional": [of_word - exact_entropy(word, context[layer]) for layer in kept],
    "baselined": [of_word - exact_entropy(kept[layer] * word, context[layer]) for layer in kept],
}

# %% [markdown]
# We probe it twice: with each prior chosen on held-out training examples, and with almost no prior, which is
# what minimising Eq. 9 to the end would do.
#
# :::{admonition} Predict
# Without a prior, all the probes overfit. Which of the two curves will suffer more?
# :::


# %%
def by_layer(precision):
    baseline = entropy("B", precision=precision)
    return {
        "conditional": [baseline - entropy("B", f"layer {layer}", precision=precision) for layer in kept],
        "baselined": [baseline - entropy(f"layer {layer}", precision=precision) for layer in kept],
    }


chosen, weak = by_layer("auto"), by_layer(weak_precision)

# %% tags=["hide-input"]
assert (np.diff(exact["conditional"]) > 0).all() and exact["baselined"][-1] < max(exact["baselined"])
assert chosen["conditional"][-1].bits > max(chosen["baselined"][-1].bits, chosen["conditional"][0].bits)
figure, panels = subplots(1, 2)
runs = {"prior chosen on training data": chosen, f"weak prior, $\\lambda$ = {weak_precision:g}": weak}
for panel, (title, run) in zip(panels, runs.items(), strict=True):
    for measure in run:
        plot_estimates(panel, list(kept), run[measure], measure)
        panel.plot(list(kept), exact[measure], color=COLOURS[measure], linestyle="--", linewidth=1)
    panel.set(title=title, xlabel="layer", ylabel="information (bits)", xticks=list(kept))
figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False)
lowest = min(0, *(each.bits for each in weak["conditional"]))
panels[1].set_ylim(1.7 * lowest - 0.1, 0.4 - lowest / 3)
show(
    figure,
    caption="Live run on the synthetic network, with 95% intervals. Dashed lines are the exact values, the "
    "same in both panels. Note the different scales: on the right, the longest intervals are cut off.",
    alt="Conditional and baselined information by layer, under a chosen prior and a weak one, each with "
    "its exact curve.",
)

# %%
assert weak_precision > 0.02 or weak["conditional"][-1].bits < weak["baselined"][-1].bits
say(f"""At the last layer the truth is {exact["conditional"][-1]:.2f} bits conditional against
    {exact["baselined"][-1]:.2f} baselined. With chosen priors we find {chosen["conditional"][-1].bits:.2f}
    against {chosen["baselined"][-1].bits:.2f}, and with the weak prior {weak["conditional"][-1].bits:.2f}
    against {weak["baselined"][-1].bits:.2f}.""")

# %% [markdown]
# The more a probe knows, and the more inputs it has, the closer it comes to separating its training set. An
# unrestrained probe then grows huge weights, and pays dearly for each test example that it gets wrong. The
# conditional probe is ahead on both counts, so it gets there first. Its intervals can be enormous, since
# leaving out a fifth of the examples changes such a probe entirely. The baselined curve barely moves, and
# gives no hint that anything is wrong.
#
# ### The same at full size
#
# This is no quirk of the toy. Here are two **recorded** runs on RoBERTa-base and the part-of-speech tags of
# UD English-EWT, which stands in for the paper's corpus. They differ only in the prior. The weak one,
# $\lambda = 2.046$, is $10^{-5}$ for each training word.

# %%
layers = [3, 6, 9]
settings = {"model": "FacebookAI/roberta-base", "corpus": "ewt", "tasks": ["upos"], "layers": layers}
studies = [vinfo.Study(**settings), vinfo.Study(**settings, prior_precision=2.046)]
full_chosen, full_weak = (
    {measure: [results.estimate("upos", measure, layer) for layer in layers] for measure in exact}
    for results in (study.run() if recompute else study.recorded() for study in studies)
)

# %% tags=["hide-input"]
figure, panels = subplots(1, 2, sharey=True)
runs = {"prior chosen on training data": full_chosen, "weak prior, $\\lambda$ = 2.046": full_weak}
for panel, (title, run) in zip(panels, runs.items(), strict=True):
    for measure in run:
        plot_estimates(panel, layers, run[measure], measure)
    panel.set(title=title, xlabel="layer", xticks=layers)
panels[0].set_ylabel("information (bits a word)")
panels[0].legend(frameon=False, loc="lower left")
show(
    figure,
    caption=f"{'Recomputed' if recompute else 'Recorded'} runs: RoBERTa-base on UD English-EWT, upos, with "
    "layer 0 as the baseline and 95% intervals. The vectors are the same in both panels.",
    alt="Conditional and baselined information by layer of RoBERTa, under a chosen prior and a weak one.",
)


# %%
lead_chosen, lead_weak = (
    run["conditional"][layers.index(6)] - run["baselined"][layers.index(6)]
    for run in (full_chosen, full_weak)
)

# %%
assert lead_chosen.interval()[0] > 0 > lead_weak.interval()[1]
say(f"""
    With chosen priors, conditional less baselined information at RoBERTa's layer 6 is {lead_chosen}. With the
    weak prior it is {lead_weak}. The two measures have changed places, into the order that the theory
    forbids. The interval gives no warning, since it is about what this badly tuned probe achieves.
""")

# %% [markdown]
# ## The answer
#
# Probing converges to the $\mathcal{V}$-information. On the way, an interval covers the luck of the test set
# and of the training set. It does not cover the *average* fitting error, which only more training examples
# remove, and which `learning_curve` shows. That error usually costs the wider probe more, so it pulls
# conditional information down, far enough to put it below baselined information. Choose a prior for each
# source, on training data, and treat conditional information well below baselined as a sign of overfitting.
#
# **What this does not show.** We saw convergence for a convex family on a small distribution. An MLP's
# training may stop at a local minimum, however much data it has. On real data the exact value is unknown, and
# a well-chosen prior shrinks the fitting error without removing it.
#
# ## Exercises
#
# :::{exercise}
# :label: estimation-on-train
#
# Score both probes on their own *training* set, with no prior. Can the conditional estimate be negative? Is
# it therefore a better estimate?
# :::
#
# :::{solution} estimation-on-train
# :class: dropdown
#
# It cannot. The training set is a distribution, the fitted probes reach the infima for it, and Proposition 1
# applies. But it is the $\mathcal{V}$-information of the wrong distribution. Noise is never exactly
# independent of the labels in a finite sample, and with enough columns of it the estimate becomes all of the
# baseline's remaining entropy.
# :::
#
# :::{exercise}
# :label: estimation-how-many
#
# For large $N$, each weight of a well-specified probe adds about $1 / (2 N \ln 2)$ bits of fitting error. A
# layer has $d = 768$ dimensions and there are $K = 17$ tags. How many examples keep the bias of the
# conditional estimate below 0.01 bits, with no prior?
# :::
#
# :::{solution} estimation-how-many
# :class: dropdown
#
# The wider probe has $(K - 1)\,d = 12{,}288$ more free weights, so we need
# $N > 12{,}288 / (0.02 \ln 2) \approx 890{,}000$. A baselined estimate compares probes of equal width, so to
# this order their errors cancel. That is why the two measures react so differently to a small corpus.
# :::
#
# :::{exercise}
# :label: estimation-peeking
#
# You try 50 priors, and report the one with the lowest test loss. Which assumption of this chapter's first
# proposition have you dropped, and what happens to the estimated entropy?
# :::
#
# :::{solution} estimation-peeking
# :class: dropdown
#
# The test set has helped to choose $\hat f$. The least of 50 noisy scores is on average lower than the
# expected loss of the probe that earned it, so the sampling error no longer has mean zero, and the interval
# is centred too low. Stopping training when the test loss stops falling is the same mistake.
# :::
