# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Held, or used?
#
# **A probe can read part of speech from RoBERTa. Does RoBERTa itself rely on it?**
#
# Hide one word of *Do not book this tour*, and RoBERTa will guess it: that is the task it was trained on. It
# seems that knowing *book* to be a verb should help it to guess *tour*. But a probe cannot tell us so. A
# vector may hold something that no later layer ever looks at, as a book holds the name of its printer.
#
# To learn whether something is used, take it away and see what breaks. {cite:t}`elazar2021` call this
# **amnesic probing**. We erase part of speech from one layer, check how well the erasure worked, and then let
# the model carry on from the erased vectors. Each step has a trap in it.
#
# *Prerequisites:* [RoBERTa, layer by layer](roberta_layers.py). *Running time:* about half a minute. This
# chapter needs one more package: `pip install concept-erasure`. It also needs a model that can fill in a
# hidden word, so `elmo-mini` will not do.

# %% tags=["parameters"]
model = "FacebookAI/roberta-base"  # a masked language model built like RoBERTa or BERT
corpus = "sample"  # sample or ewt
layer = "auto"  # the layer to edit, from 1 to the model's last; auto is the middle one
max_sentences = 100  # use only this many sentences of each split, from 40 to 1,000
masked_sentences = 12  # measure the model's loss on this many evaluation sentences; 10 or more
interval = "evaluation"  # or full, which fits each probe five more times to cover the error of fitting
seed = 0  # seeds the controls, the masks and the probes; 0 or more
recompute = False  # compute the larger run afresh, in place of reading its record

# %% tags=["experiment"]
from unittest.mock import patch

import numpy as np
import pandas as pd
import seaborn as sns
import torch
import transformers

import vinfo
from vinfo.chapters import brief, choose_layer, literal, read_parameters, rounded, say, show
from vinfo.plots.style import COLOURS, GREY, RUNS, subplots
from vinfo.reproduce import EXPERIMENTS
from vinfo.sentences import text_of
from vinfo.sources.models import open_model

read_parameters("held_or_used", globals())  # papermill passes most values as text

# concept-erasure compiles one function with torch.jit.script, which torch 2.16 lacks. We skip that step.
with patch.object(torch.jit, "script", lambda function: function, create=True):
    from concept_erasure import LeaceEraser

# %% tags=["experiment", "hide-input"]
if max_sentences is not None and max_sentences < 40 or masked_sentences < 10:
    raise vinfo.VinfoError("The least are 40 for max_sentences, and 10 for masked_sentences.")
unsuitable = vinfo.VinfoError(
    f"{model} cannot be loaded as a masked language model built like BERT, and this chapter edits one. "
    "Set model to FacebookAI/roberta-base or google-bert/bert-base-cased."
)
if open_model(model).describe()["kind"] != "transformer":
    raise unsuitable
layer = choose_layer(model, layer, auto=6)
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
study = vinfo.Study(model, corpus, ["upos"], layers=layer, max_sentences=max_sentences, seed=seed)
study.check()
try:
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    network = transformers.AutoModelForMaskedLM.from_pretrained(model, dtype=torch.float32).eval()
    blocks = network.base_model.encoder.layer
except (OSError, ValueError, AttributeError) as error:
    raise unsuitable from error

# %% [markdown]
# ## Erasing a concept
#
# What would it mean for a label to be gone? We can only ever say so for some family of probes. Vectors are
# **linearly guarded** against a label if no affine probe predicts it better than a constant does. In this
# book's terms, their affine $\mathcal{V}$-information is zero. That sounds hard to arrange, since there are
# infinitely many probes to defeat. It turns out to take just one condition.
#
# :::{prf:proposition} Equal means guard a label
# :nonumber:
#
# If every class has the same mean vector in a set of examples, then no affine probe has a lower cross-entropy
# on those examples than the best constant prediction.
# :::
#
# :::{prf:proof}
# Start from the best constant. Its weights are zero, and it predicts each class's frequency, $N_k / N$. There
# the gradient of the loss with respect to class $k$'s weights is
# $\sum_i (N_k / N - [y_i = k])\, x_i = N_k (\mu - \mu_k)$, where $\mu_k$ is the class's mean and $\mu$ is the
# mean of all. By assumption that is zero, and so is the gradient for the biases. The loss is convex, so a
# point with no gradient is a global minimum.
# :::
#
# So we only need to move the class means together. **LEACE**, for least-squares concept erasure
# {cite:p}`belrose2023`, is the affine map that does so while moving the vectors least. With two classes it
# takes three lines. Let $\delta$ be the difference between the two means, and $\Sigma$ the vectors'
# covariance. The direction $w = \Sigma^{-1} \delta$ is the one that least squares would use to read the
# class. We slide each point along $\delta$ until that reading is zero:
#
# $$r(x) = x - \delta\, \frac{w^\top (x - \mu)}{w^\top \delta} .$$
#
# Try it on made-up vectors with two coordinates, for words that are nouns or verbs.

# %%
toy_rng = np.random.default_rng(seed)
is_verb = np.arange(400) % 2
points = toy_rng.normal(size=(400, 2)) * np.where(is_verb[:, None], [0.4, 1.5], 0.4)
points += np.outer(is_verb, [2.5, 0.8])

delta = points[is_verb == 1].mean(0) - points[is_verb == 0].mean(0)
w = np.linalg.solve(np.cov(points.T), delta)
erased = points - np.outer((points - points.mean(0)) @ w / (w @ delta), delta)

package = LeaceEraser.fit(torch.tensor(points), torch.tensor(is_verb), shrinkage=False)
assert np.allclose(erased, package(torch.tensor(points)))  # ours, against the concept-erasure package

# %% tags=["hide-input"]
figure, panels = subplots(1, 2, sharex=True, sharey=True, figsize=(7.6, 3.4))
for panel, (title, xy) in zip(panels, {"before": points, "after LEACE": erased}.items(), strict=True):
    toy = pd.DataFrame(xy, columns=["first coordinate", "second coordinate"])
    toy["tag"] = np.where(is_verb, "verb", "noun")
    look = {"x": "first coordinate", "y": "second coordinate", "hue": "tag", "ax": panel, "linewidth": 0}
    look |= {"palette": {"noun": RUNS[1], "verb": RUNS[2]}, "style": "tag", "legend": title == "before"}
    sns.scatterplot(toy.sort_values("tag", ascending=False), s=16, alpha=0.7, **look)
    panel.plot(*toy.groupby("tag").mean().to_numpy().T, "+", color="black", markersize=14, markeredgewidth=2)
    panel.set_title(title, fontsize="medium")
show(
    figure,
    caption="Simulated vectors. The black crosses are the two class means, which the eraser makes one.",
    alt="Two separate clouds of points, and then the same points on one line: nouns in the middle, and verbs "
    "spread along it.",
)

# %% [markdown]
# On the right, the points lie on a line, and no cut across it separates the nouns from the verbs. Yet *you*
# can still tell many of them apart, since a point far from the middle must be a verb. The eraser made the
# means equal and left the spreads alone. Keep that in mind for the MLP.
#
# ## Erasing part of speech
#
# Now for real vectors. With $K$ tags the class means span $K - 1$ directions, and the eraser removes those.
# That number is the **rank** of the edit. We fit the eraser on the training words.

# %% tags=["experiment"]
train, test = study.examples("upos")
vectors = {
    split: torch.tensor(np.asarray(examples.sources[f"layer {layer}"]), dtype=torch.float64)
    for split, examples in {"train": train, "test": test}.items()
}
found = {}  # every result of the live run, by (measure, subject, setting)


def eraser_of(x, labels):
    one_hot = torch.tensor(labels[:, None] == np.unique(labels), dtype=torch.float64)
    # By default the package gives up exact erasure for a gentler edit. We want the theorem.
    return LeaceEraser.fit(x, one_hot, svd_tol=1e-7, constrain_cov_trace=False)


erase_tags = eraser_of(vectors["train"], train.y)
rank = int(torch.linalg.matrix_rank(erase_tags.proj_left))

# %% [markdown]
# The proposition makes a promise that we can check. Fit a probe on the erased training words, and score it on
# those same words, which is as kind to it as we can be. It should find nothing.


# %% tags=["experiment"]
def edited(edit):
    return [
        vinfo.Examples({"x": edit(vectors[split]).float()}, examples.labels, examples.groups)
        for split, examples in {"train": train, "test": test}.items()
    ]


seen, _ = edited(erase_tags)
weak_prior = vinfo.Affine(prior_precision=1)
on_training_words = vinfo.v_information(seen, seen, "x", family=weak_prior, interval="evaluation")
assert abs(on_training_words.bits) < 1e-3
on_training_words.bits

# %% [markdown]
# ### How much is left?
#
# The promise was about one family of probes and one set of words. We now drop each condition in turn. We try
# an MLP as well as an affine probe. And we cut the evaluation documents in two: one half supplies **fresh
# words**, on which a probe can be fitted although the eraser never saw them, and every probe is scored on the
# other half.
#
# :::{admonition} Predict
# An affine probe is fitted on the erased training words, and scored on held-out words. What will it find?
# Will it matter if we fit it on the fresh words instead, which are fewer?
# :::

# %% tags=["experiment"]
probes = {"affine": vinfo.Affine(), "MLP": vinfo.MLP(hidden=(64,))}


def information_left(edit, probe, fitted_on):
    seen, unseen = edited(edit)
    fresh, scored = unseen.split(0.5, seed)
    fitted = {"training words": seen, "fresh words": fresh}[fitted_on]
    return vinfo.v_information(fitted, scored, "x", family=probes[probe], seed=seed, interval=interval)


for probe in probes:
    found["information", "nothing", f"{probe}, fresh words"] = information_left(
        lambda x: x, probe, "fresh words"
    )
    for words in ("training words", "fresh words"):
        found["information", "part of speech", f"{probe}, {words}"] = information_left(
            erase_tags, probe, words
        )

# %% [markdown]
# To see what the eraser's own sample has to do with it, we fit one more, on a quarter of the training
# sentences.

# %% tags=["experiment"]
quarter = train.held_out(0.25, seed)
hasty = eraser_of(vectors["train"][quarter], train.y[quarter])
found["information", "part of speech, from a quarter", "affine, fresh words"] = information_left(
    hasty, "affine", "fresh words"
)

# %% [markdown]
# The live run has too few words to trust, since an eraser has to estimate a covariance in hundreds of
# dimensions. So we ran the same cells on 1,000 sentences of each split of the English Web Treebank (EWT).

# %%
experiment = EXPERIMENTS["held_or_used"]
full = (experiment.run() if recompute else experiment.recorded()).found


# %% tags=["hide-input"]
def bars(panel, estimates, colours):
    """A bar for each estimate, with its 95% interval."""
    names, values = list(estimates), [each.bits for each in estimates.values()]
    sns.barplot(x=values, y=names, hue=names, palette=colours, saturation=1, legend=False, ax=panel)
    for row, each in enumerate(estimates.values()):
        panel.plot(each.interval(), [row, row], color="black")


def left(run, erased, setting):
    return run["information", erased, setting]


figure, panels = subplots(1, 2, sharex=True, sharey=True, figsize=(7.6, 2.6))
for panel, probe in zip(panels, probes, strict=True):
    rows = {"not erased, fitted on fresh words": left(full, "nothing", f"{probe}, fresh words")}
    for words in ("training words", "fresh words"):
        rows[f"erased, fitted on {words}"] = left(full, "part of speech", f"{probe}, {words}")
    bars(panel, rows, [GREY, COLOURS["v_entropy"], COLOURS["v_entropy"]])
    panel.set(title=f"{probe} probe", xlabel="V-information (bits)")
show(
    figure,
    caption="Recorded run: part of speech in layer 6 of RoBERTa-base, on held-out words of EWT. Only one of "
    "the four probes on erased vectors finds nothing. Lines are 95% intervals.",
    alt="Bars for an affine probe and an MLP. After erasure the affine probe finds nothing if fitted on the "
    "eraser's training words, and about one bit if fitted on fresh words. The MLP finds most of it again.",
)

# %% tags=["hide-input"]
before = left(full, "nothing", "affine, fresh words")
own, leaked, by_mlp = (
    left(full, "part of speech", setting)
    for setting in ("affine, training words", "affine, fresh words", "MLP, training words")
)
from_a_quarter = left(full, "part of speech, from a quarter", "affine, fresh words")
assert abs(own.bits) < 0.01 < leaked.interval()[0] and by_mlp.bits > 0.8 * before.bits
assert (from_a_quarter - leaked).interval()[0] > 0
say(f"""
**What to see.** Before the erasure, an affine probe finds {before.bits:.2f} bits. After it, one that is
fitted on the eraser's own training words finds nothing, on held-out words too. That is the check that one
would think to run, and it could not have failed: by the proposition, the best probe on those words is a
constant.

Fitted on fresh words, the same kind of probe finds **{leaked.bits:.2f} bits**. The eraser made the means of
*its sample* equal. In other text they differ a little, and a little in each of hundreds of directions is
enough. If that is the reason, a smaller sample should leave more, and it does: an eraser fitted on a quarter
of the sentences leaves {from_a_quarter.bits:.2f} bits.

And the MLP finds **{by_mlp.bits:.2f} bits** again, nearly all that there was. As in the drawing, equal means
leave the classes' shapes alone. So "erased" means *hidden from an affine reader*, and RoBERTa's later layers
are not affine.
""")

# %% [markdown]
# ## Edits to compare it with
#
# We are about to damage the model, and any damage might raise its loss. So we need other edits that are like
# ours in every way but the concept. The obvious one removes the same number of **random directions**. A
# better one erases the labels of a **control task** {cite:p}`hewitt2019`, which gives each word type one
# arbitrary tag. It goes through the same eraser at the same rank, and it also takes away something about
# which word this is. But its classes mean nothing.

# %% tags=["experiment"]
rng = np.random.default_rng(seed)
centre = vectors["train"].mean(0)
directions = torch.linalg.qr(torch.tensor(rng.normal(size=(len(centre), rank)))).Q
erase_random = LeaceEraser(directions, directions.T, centre)

word_type = np.unique(train.sources["word"].values, return_inverse=True)[1]
tags = np.unique(train.y)  # Each goes to at least one word type, so that the ranks are equal.
label_of_type = rng.permutation([*tags, *rng.choice(train.y, word_type.max() + 1 - len(tags))])
erase_control = eraser_of(vectors["train"], label_of_type[word_type])
assert torch.linalg.matrix_rank(erase_control.proj_left) == rank

# %% [markdown]
# Equal rank is not equal harm, since the vectors vary far more in some directions than in others. So we
# measure each edit's **size**: the squared distance that it moves a vector, as a share of the vectors' total
# variance. And we add a fourth edit, the control's change multiplied until it is as large as ours on the
# training words. That one erases nothing, as it overshoots. It is only a disturbance of the right size.

# %% tags=["experiment"]
variance = (vectors["train"] - centre).square().sum(-1).mean()


def size(edit, x):
    """How far `edit` moves each vector, squared, as a share of the vectors' variance."""
    return ((edit(x) - x).square().sum(-1) / variance).numpy()


gain = (size(erase_tags, vectors["train"]).mean() / size(erase_control, vectors["train"]).mean()) ** 0.5
edits = {
    "part of speech": erase_tags,
    "random directions": erase_random,
    "control task": erase_control,
    "control task, enlarged": lambda x: x + gain * (erase_control(x) - x),
}
for name, edit in edits.items():
    found["size", name, "words"] = vinfo.Estimate(size(edit, vectors["test"]), test.groups)
found["information", "control task", "affine, fresh words"] = information_left(
    erase_control, "affine", "fresh words"
)

# %% [markdown]
# ## Putting the vectors back
#
# RoBERTa's own task is to guess hidden words. We replace 15% of the words of each evaluation sentence by the
# `<mask>` token, and the **masked-word loss** is the mean number of bits that the model then needs for a
# hidden word. A word of several pieces has all of them hidden, and costs their sum. Every edit gets the same
# masks.


# %% tags=["experiment"]
def mask(text, number):
    """A sentence's tokens, which of them are hidden, and how many words those make."""
    encoded = tokenizer(text, truncation=True)
    word = np.array([-1 if each is None else each for each in encoded.word_ids()])
    chosen = np.random.default_rng([seed, number]).random(word.max() + 1) < 0.15
    hidden = (word >= 0) & chosen[word]
    return {"ids": encoded["input_ids"], "is_word": word >= 0, "hidden": hidden, "words": chosen.sum()}


texts = map(text_of, vinfo.load_corpus(corpus, "dev").sentences[:masked_sentences])
masked = pd.DataFrame(mask(text, number) for number, text in enumerate(texts)).query("words > 0")

# %% [markdown]
# A **hook** is a function that PyTorch calls on a layer's output, and whose result goes on in its place. Ours
# returns the batch once as it was, and once more for each edit. So the layers below run only once, and those
# above run on all the copies. The eraser is affine, so editing each piece of a word edits their mean, which
# is the vector that we probed. The tokens that start and end a sentence are left alone.
#
# One choice remains, and it is easy to make without noticing. A hidden word has a vector too, at the position
# of its mask. Do we edit it? We try both ways: **context only** edits just the visible words, and **masks
# too** edits the masked positions as well.
#
# :::{admonition} Predict
# Put the four edits in order of the harm that they will do. Does your order depend on whether the masks are
# edited? Remember which words the erasers were fitted on.
# :::

# %% tags=["experiment"]
cases = [(name, where) for where in ("context only", "masks too") for name in edits]


def surprisals(ids, is_word, hidden):
    """Bits for each sentence's hidden words, unedited and then in each case; and the masks' own vectors."""
    at_masks = []

    def branch(module, inputs, h):
        at_masks.append(h[hidden].double())
        where = {"context only": is_word & ~hidden, "masks too": is_word}
        copies = [torch.where(where[at][..., None], edits[name](h.double()).float(), h) for name, at in cases]
        return torch.cat([h, *copies])

    def only_masks(module, inputs, h):  # Scoring the whole vocabulary at every position would be slow.
        return h.unflatten(0, (-1, len(ids)))[:, hidden]

    with (
        torch.no_grad(),
        blocks[layer - 1].output.register_forward_hook(branch),
        blocks[-1].output.register_forward_hook(only_masks),
    ):
        logits = network(ids.masked_fill(hidden, tokenizer.mask_token_id)).logits
    bits = torch.zeros(len(logits), *ids.shape)
    bits[:, hidden] = -logits.log_softmax(-1)[:, range(hidden.sum()), ids[hidden]] / np.log(2)
    return bits.sum(-1).T.numpy(), at_masks[0]


# %% tags=["experiment"]
bits, mask_vectors = pd.DataFrame(0.0, masked.index, range(1 + len(cases))), []
for _, batch in masked.groupby(masked["ids"].map(len)):  # Sentences of one length need no padding.
    tensors = [torch.tensor(np.stack(batch[column])) for column in ("ids", "is_word", "hidden")]
    bits.loc[batch.index], at_masks = surprisals(*tensors)
    mask_vectors.append(at_masks)

for column, case in enumerate([("nothing", "unedited"), *cases]):
    found["loss", *case] = vinfo.Estimate.from_sums(bits[column], masked["words"])
for name, edit in edits.items():
    found["size", name, "masks"] = float(size(edit, torch.cat(mask_vectors)).mean())

# %% tags=["experiment", "hide-input"]
fresh, scored = test.split(0.5, seed)
counts = {"training": len(train), "fresh": len(fresh), "scored": len(scored), "masked": masked["words"].sum()}
found |= {("count", "words", name): float(count) for name, count in counts.items()}
found["count", "directions", "erased"] = float(rank)
found["information", "part of speech", "affine, in sample"] = on_training_words.bits


# %% [markdown]
# Every edit is scored on the same masks, so we subtract the unedited loss sentence by sentence. Here are the
# live run's differences, and then the recorded run's. The live ones can be wild. An eraser that was fitted on
# hardly more words than there are dimensions may throw an unfamiliar vector, such as a mask's, a long way.


# %%
def harm(run, name, where):
    return run["loss", name, where] - run["loss", "nothing", "unedited"]


places = ["context only", "masks too"]
rounded(pd.DataFrame({at: {name: harm(found, name, at).bits for name in edits} for at in places}), 2)

# %% tags=["hide-input"]
figure, panels = subplots(1, 2, sharex=True, sharey=True, figsize=(7.6, 3))
for panel, where in zip(panels, places, strict=True):
    rows = {
        f"{name}\n(size {full['size', name, 'words'].bits:.0%})": harm(full, name, where) for name in edits
    }
    bars(panel, rows, [RUNS[1], GREY, GREY, GREY])
    panel.set(title=where, xlabel="rise in loss (bits a hidden word)")
show(
    figure,
    caption="Recorded run: layer 6 of RoBERTa-base, edited in four ways, on EWT, with paired 95% intervals "
    "for the evaluation sentences alone. Each edit's size is on the visible words, as a share of their "
    "variance.",
    alt="Erasing part of speech raises the masked-word loss most. Random directions do no harm, and the "
    "control task some. Enlarged, and with the masks edited too, the control does nearly as much.",
)

# %% tags=["hide-input"]
rise = {case: harm(full, *case) for case in cases}
beyond = {at: rise["part of speech", at] - rise["control task, enlarged", at] for at in places}
sizes = {name: full["size", name, "words"].bits for name in edits}
low, high = rise["random directions", "context only"].interval()
assert low < 0.01 and high < 0.03 and sizes["random directions"] < sizes["part of speech"] / 5
assert beyond["context only"].interval()[0] > 0 > beyond["masks too"].interval()[0]
unedited = full["loss", "nothing", "unedited"].bits
say(f"""
**What to see.** Unedited, a hidden word costs {unedited:.2f} bits, over
{full["count", "words", "masked"]:,.0f} of them. Erasing part of speech from the context adds
{brief(rise["part of speech", "context only"])} bits. Removing {full["count", "directions", "erased"]:.0f}
random directions adds nothing, and beside that control the effect looks plain. But that edit is only
{sizes["random directions"] / sizes["part of speech"]:.0%} as large as ours, so the comparison is unfair.

The control task is a harder test. Its eraser adds {rise["control task", "context only"].bits:.2f} bits, and
{rise["control task, enlarged", "context only"].bits:.2f} when it is enlarged to our size. Part of speech
costs more than that by {brief(beyond["context only"])}.

**The masks matter.** Edit them too, and our erasure adds {rise["part of speech", "masks too"].bits:.2f} bits.
That looks like stronger evidence, but the enlarged control rises as well, and the gap between them is
{brief(beyond["masks too"])}. A mask's vector is where the model builds its guess, and no eraser was fitted on
such vectors. There the enlarged control is also the larger edit, at
{full["size", "control task, enlarged", "masks"]:.0%} against {full["size", "part of speech", "masks"]:.0%},
so this comparison is the less even of the two.
""")

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
say(f"""
In the recorded run, RoBERTa-base does rely a little on the directions of layer 6 that hold part of speech.
Removing them from the context costs {beyond["context only"].bits:.2f} bits a hidden word more than a
meaningless edit of the same size, out of {unedited:.1f}. A random control would have put the effect at
{(rise["part of speech", "context only"] - rise["random directions", "context only"]).bits:.2f}.

In the live run, of layer {layer} of {literal(model)} on {literal(corpus)}, the erasure adds
{harm(found, "part of speech", "context only").bits:z.2f} bits, on only {counts["masked"]} hidden words.
""")

# %% [markdown]
# **What this does not show.** It does not show that part of speech matters little to RoBERTa. The erasure
# left nearly all of it for a non-linear reader, and the later layers could work it out again. Nor does it
# show that what the model missed was part of speech as we name it, since those directions hold whatever goes
# along with it. And it is one layer, one control task and one seed. The intervals of the losses cover the
# draw of the masked sentences, and not that of the words to which the erasers were fitted.
#
# ## Exercises
#
# :::{exercise}
# :label: held-spread
# In one dimension, nouns are drawn from a normal distribution with mean 0 and deviation 1, and verbs from one
# with mean 0 and deviation 10. What does LEACE do? Name one extra feature with which logistic regression
# could tell them apart.
# :::
#
# :::{solution} held-spread
# :class: dropdown
# Nothing: the means are already equal, so the label is already linearly guarded. Given $x^2$ as a feature,
# logistic regression is the best classifier there is, because the log of the ratio of two such densities is
# linear in $x^2$. An MLP can learn a feature like it.
# :::
#
# :::{exercise}
# :label: held-check
# A paper fits an eraser on its training set, fits a linear probe on the erased training set, and reports
# chance accuracy on the test set. It concludes that the concept is gone from the test set. What is missing?
# :::
#
# :::{solution} held-check
# :class: dropdown
# That probe had nothing to learn from, so it is a constant, and a constant scores at chance whatever the test
# vectors hold. The probe must be fitted on examples that the eraser never saw.
# :::
#
# :::{exercise}
# :label: held-last
# Run this chapter with `layer = 12`. Before you do, predict the column *context only*.
# :::
#
# :::{solution} held-last
# :class: dropdown
# It is zero for every edit. After the last layer, the guess is made from the mask's own vector alone, so
# nothing reads the other words any more. A probe still finds part of speech in them: it is held, and not
# used.
# :::
