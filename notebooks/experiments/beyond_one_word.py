# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Beyond one word
#
# **Deep layers lose mostly what the word already says. Is that still so for a pair of words, or a number?**
#
# So far each example was one word or one sentence, and its label was a class. But much of grammar lies
# *between* words. In *I loved this book*, *book* is the object **of** *loved*. Many probing papers ask about
# such pairs, or about spans of words {cite:p}`tenney2019what`, or about numbers, such as how deep a word lies
# in its sentence's tree {cite:p}`hewitt2019structural`.
#
# None of these needs a new theory. A pair needs only a new way to make an example's vector. A number needs
# only a new family of probes. We build each by hand, and then see whether the finding of [RoBERTa, layer by
# layer](roberta_layers.py) extends to them.
#
# *Prerequisites:* that chapter. *Running time:* about 20 seconds.

# %% tags=["parameters"]
model = "FacebookAI/roberta-base"  # a hub name, a folder, or elmo-mini
corpus = "sample"  # sample or ewt
layer = "auto"  # the layer to probe, from 1 to the model's last; auto is the middle one
max_sentences = 40  # use only this many sentences of each split, from 20 to 1,000; None for all
seed = 0  # decides which training sentences choose each probe's prior; 0 or more
recompute = False  # compute the full-size runs afresh, in place of reading their records

# %%
import numpy as np
import pandas as pd

import vinfo
from vinfo.chapters import brief, choose_layer, literal, read_parameters, rounded, say, show
from vinfo.plots import plot_breakdown
from vinfo.plots.style import GREY, subplots
from vinfo.reproduce import ITEMS

read_parameters("beyond_one_word", globals())  # papermill passes most values as text

# %% [markdown]
# ## A sentence as a tree
#
# In a **dependency tree**, every word but one hangs from another word, its **head**. The link is an **arc**,
# and its label names the relation, such as `nsubj` for a subject or `obj` for an object. The word with no
# head is the **root**. A word's **depth** is the number of arcs between it and the root.

# %%
layer = choose_layer(model, layer, auto=6)
settings = {"max_sentences": max_sentences, "interval": "evaluation", "seed": seed}  # We show no interval.
study = vinfo.Study(model, corpus, ["arc", "depth"], layers=layer, **settings)
words, _ = study.examples("deprel")  # one example a word, labelled with its relation to its head
heads, depths = (each[: len(words)] for each in vinfo.load_corpus(corpus, "train").climb("arc"))

# %% tags=["hide-input"]
sentence = ["I", "loved", "this", "old", "book"]
tree = {0: (1, "nsubj"), 2: (4, "det"), 3: (4, "amod"), 4: (1, "obj")}
figure, axes = subplots(figsize=(6.4, 2.3))
for at, (word, depth) in enumerate(zip(sentence, [1, 0, 2, 2, 1], strict=True)):
    axes.text(at, -0.25, word, ha="center", va="center", style="italic", size=13)
    axes.text(at, -0.65, f"depth {depth}", ha="center", va="center", color=GREY)
for at, (head, relation) in tree.items():
    start, height = head + 0.1 * np.sign(at - head), 0.45 * abs(at - head)
    end = at + 0.1 * (at == 4)
    axes.plot(
        [start - 0.07 * (at == 3), start - 0.07 * (at == 3), end], [0, height, height], color="black", lw=1
    )
    axes.annotate(
        "", (end, 0), (end, height), arrowprops={"arrowstyle": "-|>", "color": "black", "shrinkA": 0}
    )
    axes.text((start + end) / 2, height + 0.06, relation, ha="center", va="bottom")
axes.set(xlim=(-0.5, 4.5), ylim=(-0.85, 1.7))
axes.set_axis_off()
show(
    figure,
    caption="A dependency tree. An arrow runs from a head to a word that hangs from it. *Loved* is the root.",
    alt="The sentence I loved this old book, with arrows from loved to I and to book, and from book to this "
    "and to old. The depths are 1, 0, 2, 2 and 1.",
)

# %% [markdown]
# ## A pair of words
#
# To probe an arc, put the word's vector and its head's side by side, and ask for the relation. The model need
# not run again, since both vectors are already there. The root has no head, and is left out.

# %%
vectors = np.asarray(words.sources[f"layer {layer}"])
has_head = depths > 0
pairs = np.hstack([vectors[has_head], vectors[heads[has_head]]])

arcs, _ = study.examples("arc")  # the library's version
assert np.array_equal(pairs, np.asarray(arcs.sources[f"layer {layer}"]))
arcs

# %% [markdown]
# The baseline is built in the same way, from layer 0 of both words. So it knows which two words they are, and
# where each stands. That is a strong baseline: given *this* and *book*, the relation can hardly be anything
# but `det`. What is left for a layer to add is the case in which the same two words could be linked in
# several ways.
#
# A span, such as *this old book*, is no harder: its vector is the mean of its words'. The [guide to
# tasks](../../book/guides/tasks.md) shows how to probe entities, and spans of your own.
#
# ## A number
#
# We could treat the depths as classes. But then a guess of 5 for a depth of 6 would be as wrong as a guess of
# 0. It is better to predict a number, by linear regression with an L2 penalty (ridge regression). To get
# bits we need a distribution, so we put a normal one around the prediction, as wide as the usual error
# $\sigma$. This is the **Gaussian** family. If that width is right, then the mean of $-\log_2$ of its density
# is
#
# $$H_\mathcal{V}(Y \mid X) = \tfrac12 \log_2 (2 \pi e \sigma^2).$$
#
# That changes with the unit of $Y$, and can be negative. But information is a difference of two entropies,
# and in a difference the unit cancels. If a layer shrinks the error from $\sigma_B$ to $\sigma$, it adds
#
# $$\log_2 \frac{\sigma_B}{\sigma} = -\tfrac12 \log_2 (1 - R^2) \ \text{bits},$$
#
# where $R^2 = 1 - \sigma^2 / \sigma_B^2$ is the share of the remaining variance that it explains. So **one
# bit means that the error is halved**. A study runs both tasks like any other. For a number, its score is
# $R^2$ in place of accuracy.

# %%
live = study.run(progress=False)
rounded(live.summary(), 3)

# %% [markdown]
# Let us check the formula against that table, from the two probes' own predictions.

# %%
each = study.pointwise("depth", layer)
before, after = (
    np.sqrt(np.mean((each["label"] - each[column]) ** 2))
    for column in ("predicted_by_baseline", "predicted_with_baseline")
)
by_formula = np.log2(before / after)

# %% tags=["hide-input"]
say(f"""
Live run: {literal(model)} on {literal(corpus)}. Given layer 0, a depth is typically wrong by {before:.2f}
arcs, and with layer {layer} as well, by {after:.2f}. The formula gives {by_formula:z.3f} bits, and the study
gives {live.value("depth", "conditional", layer):z.3f}.
""")

# %% [markdown]
# They need not agree exactly, because our formula took each $\sigma$ from the test words. A probe may not
# look at those. It has to fix its width on held-out *training* words, and pays for any mismatch.
#
# ## At full size
#
# We ran both tasks at every layer of RoBERTa-base, on all of the English Web Treebank (EWT), whose trees were
# drawn or checked by people. It has some 190,000 training arcs.
#
# :::{admonition} Predict
# For part of speech, baselined information fell in the last layers and conditional information did not. Will
# it be the same here? Ask yourself how much of each label the words alone can give back.
# :::


# %%
def full_run(name):
    return (ITEMS[name].run() if recompute else ITEMS[name].recorded())[0]


full = {"upos": full_run("headline"), "arc": full_run("arcs"), "depth": full_run("depths")}

# %% tags=["hide-input"]
figure = vinfo.plot(*full.values(), title="RoBERTa-base on the English Web Treebank, given layer 0")
for panel, title in zip(figure.axes, ["part of speech", "arcs", "depths"], strict=True):
    panel.set_title(title)
show(
    figure,
    caption="Recorded runs: RoBERTa-base on EWT, for part of speech, arcs and depths, with 95% intervals. "
    "Each panel has its own scale. Look at the blue curve's last three layers.",
    alt="Conditional and baselined information by layer, for three tasks. For part of speech only the "
    "baselined curve falls at the top. For arcs and depths both do.",
)

# %% [markdown]
# As before, we test the fall with a paired difference, from layer 6 to layer 12.


# %%
def change(run, task, measure):
    return run.estimate(task, measure, 12) - run.estimate(task, measure, 6)


measures = ["baselined", "conditional"]
changes = pd.DataFrame({m: {task: change(run, task, m) for task, run in full.items()} for m in measures})
changes.map(brief).rename_axis("change in bits")

# %% tags=["hide-input"]
remains = {task: row["conditional"].bits / row["baselined"].bits for task, row in changes.iterrows()}
chosen = change(full_run("arcs_chosen"), "arc", "conditional")
for task in ("arc", "depth"):
    assert changes["conditional"][task].interval()[1] < 0 and 0.5 < remains[task] < 1
assert abs(chosen.bits - changes["conditional"]["arc"].bits) < 0.005 and remains["upos"] < 0.1
assert changes["conditional"]["upos"].interval()[1] > 0
best = {task: run.best_layers(task) for task, run in full.items()}
most = {task: np.mean([full[task].value(task, "conditional", n) for n in best[task]]) for task in full}
named = {task: ", ".join(map(str, layers)) for task, layers in best.items()}
assert min(most["arc"], most["depth"]) > most["upos"]
say(f"""
**What to see.** Context matters more here than for tags. The layers that cannot be told from the best
({named["arc"]}) add about {most["arc"]:.2f} bits to an arc. The best for a depth ({named["depth"]}) add about
{most["depth"]:.2f}, which cuts the error by {1 - 2 ** -most["depth"]:.0%}. And this
time **both** curves fall at the top. Of the baselined fall, {remains["arc"]:.0%} remains for arcs when the
probe is given layer 0, and {remains["depth"]:.0%} for depths. For part of speech, none could be shown to.

**Why.** Layer 0 can give back only what the words and their positions say. It cannot say how deep a word
lies in a tree that it has never seen. So the last layers have lost some of the structure that the middle
layers built, or have put it where an affine probe cannot read it.

**What else could explain it?** To save hours, the arc probes have one fixed prior, and that can count against
the wider probe. So we fitted layers 6 and 12 again, with a prior chosen for each source. The conditional
change is then {chosen.bits:.3f} bits: the same.
""")

# %% [markdown]
# ## Which arcs need context?

# %%
show(
    plot_breakdown(full["arc"], "arc", 6, by="label", most=14),
    caption="Recorded run: what layer 6 of RoBERTa-base adds to layer 0, for the commonest relations of EWT, "
    "with 95% intervals.",
    alt="Conditional information by relation. It is near zero for punctuation, determiners and coordinating "
    "conjunctions, and largest for conjuncts, obliques and noun modifiers.",
)

# %% tags=["hide-input"]
gain = full["arc"].breakdown.query("layer == 6 and by == 'label'").set_index("group")["value"]
assert gain[["det", "punct", "cc"]].max() < 0.1 and gain[["conj", "obl", "nmod", "obj"]].min() > 1
say(f"""
A determiner (`det`) gains {gain["det"]:.2f} bits, since the two words have already told us. A conjunct
(`conj`) gains {gain["conj"]:.1f}. *Cats* and *dogs* might be linked in many ways, and what makes them
conjuncts is a third word, *and*, which neither vector of layer 0 has seen. The same goes for `obl` and
`nmod`, which are usually marked by a preposition.
""")

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
say(f"""
Only in part. In the recorded runs of RoBERTa-base, baselined probing still overstates what the deep layers
lose, but for arcs and depths most of the loss is real. From layer 6 to layer 12, conditional information
changes by {changes["conditional"]["arc"].bits:+.3f} bits for arcs and
{changes["conditional"]["depth"].bits:+.3f} for depths, against {changes["conditional"]["upos"].bits:+.3f} for
part of speech. Conditioning does not explain every fall away, which is what makes it a test.
""")

# %% [markdown]
# **What this does not show.** The arc probe is handed the right head. So it shows that a layer can *name* a
# link, and not that it could find one. Layer 0 also holds each word's position, which says something about
# depth, so these are bits beyond position too. And a depth is a whole number that cannot be negative, so a
# normal distribution is only a rough model of it.
#
# ## Exercises
#
# :::{exercise}
# :label: beyond-unit
# A probe predicts reading times with an error of 40 ms from a baseline, and 20 ms with a layer as well. How
# many bits does the layer add? What happens to each entropy, and to the answer, if you measure in seconds?
# :::
#
# :::{solution} beyond-unit
# :class: dropdown
# It adds $\log_2 (40 / 20) = 1$ bit. In seconds, each $\sigma$ is 1,000 times smaller, so each entropy falls
# by $\log_2 1000 \approx 10$ bits, and both become negative. Their difference is still 1.
# :::
#
# :::{exercise}
# :label: beyond-additive
# Suppose that a pair's label says whether its two words agree in number: both singular, or both plural. Each
# vector holds its word's number perfectly. How much will an affine probe on the pair find?
# :::
#
# :::{solution} beyond-additive
# :class: dropdown
# Nothing, if the four cases are equally common. Its score is a sum of one term for each word, and agreement
# is an exclusive or, which no such sum computes. An MLP would find the whole bit. So a zero on pairs may be
# the family's fault.
# :::
#
# :::{exercise}
# :label: beyond-deprel
# The task `deprel` has the same labels as `arc`, but its probe sees only the word, and not its head. Which
# task will have the larger entropy given layer 0? Check with `vinfo.Study(model, "ewt",
# ["deprel"]).recorded()`.
# :::
#
# :::{solution} beyond-deprel
# :class: dropdown
# `deprel`, by a wide margin. Knowing the head's word, and its position, settles much: a noun before its verb
# is probably a subject. (The comparison is rough, since `deprel` also counts the roots.) So a pair task has a
# stronger baseline than a word task.
# :::
