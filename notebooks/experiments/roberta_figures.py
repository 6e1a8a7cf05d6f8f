# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # RoBERTa: Figures 1 and 2
#
# **For which tasks does conditioning on the word change the picture?**
#
# For part of speech, conditioning removed the fall in RoBERTa's last layers. Is that a fact about RoBERTa, or
# about part of speech? Figures 1 and 2 of {cite:t}`hewitt2021` draw the same two curves for [all five
# tasks](elmo_table1.py#the-five-tasks). We draw them again on open corpora, and learn to read the space
# between the curves.
#
# *Prerequisites:* [RoBERTa, layer by layer](roberta_layers.py). *Running time:* about half a minute.

# %% tags=["parameters"]
model = "FacebookAI/roberta-base"  # a hub name, a folder, or elmo-mini
corpus = "sample"  # sample, ewt, btc or sst2
tasks = ["upos", "ner"]  # label columns of that corpus; the sample also has xpos, deprel and sentiment
layers = "auto"  # such as 1,6,12, or None for all; auto is the middle layer and the last
seed = 0  # seeds every random choice; 0 or more
recompute = False  # compute the full-size runs afresh, in place of reading their records

# %%
import numpy as np
import pandas as pd
import seaborn as sns

import vinfo
from vinfo.chapters import choose_layers, literal, read_parameters, say, show
from vinfo.plots.style import COLOURS, subplots
from vinfo.reproduce import ITEMS

read_parameters("roberta_figures", globals())  # papermill passes most values as text

# %% [markdown]
# ## Several tasks at once
#
# One study takes several tasks. Those that label words share one pass of the model.

# %%
layers = choose_layers(model, layers, auto=[6, 12])
live = vinfo.Study(model, corpus, tasks, layers=layers, seed=seed).run(progress=False)

# %%
show(
    vinfo.plot(live),
    caption=f"Live run: {literal(model)} on {literal(corpus)}, with 95% intervals. Each panel has its "
    "own scale, since each task leaves a different number of bits to find.",
    alt="Conditional and baselined information against layer, one panel a task, from the live run.",
)

# %% [markdown]
# ## A label for a whole sentence, by hand
#
# Sentiment is the odd one out: a sentence has one label and many vectors. The paper's probe reads their mean
# (its Eq. 5). A study does that by itself when a task labels sentences. Let us do it once ourselves, on the
# sample corpus, from the words' vectors at layer 0 and at the deepest of our layers.

# %%
sources = ["layer 0", f"layer {layers[-1]}"]
of_words = vinfo.Study(model, "sample").examples("upos", layers=[0, layers[-1]])


def of_sentences(words, split):
    # A word's group is its sentence.
    means = {name: pd.DataFrame(words.sources[name][:]).groupby(words.groups).mean() for name in sources}
    return vinfo.Examples(means, vinfo.load_corpus("sample", split).labelled("sentiment").labels)


train, test = map(of_sentences, of_words, ["train", "dev"])
sentiment = vinfo.v_information(train, test, sources[1], given=sources[:1], seed=seed)

# %%
say(f"""
Live run: on the sample, layer {layers[-1]} of {literal(model)} adds {sentiment}. The
{len(of_words[1]):,} test words have become {len(test)} examples, so expect a wider interval than for a task
on words.
""")

# %% [markdown]
# Notice what the baseline has become. The mean of layer 0 knows which words occur, and next to nothing of
# their order: it is a **bag of words**. So for sentiment, conditional information is what a layer knows
# beyond the choice of words, such as what *not* applies to.

# %% [markdown]
# ## At full size
#
# `vinfo reproduce figure1 --out runs/figures` draws the first of these, and `figure2` the second. The English
# Web Treebank (`ewt`) and the Broad Twitter Corpus (`btc`) stand in for the paper's OntoNotes.
#
# :::{admonition} Predict
# The word alone nearly settles its part of speech. It says less about its relation to its head (`deprel`),
# since a noun may be a subject or an object. For which of the two will a layer add more bits? For which will
# the two curves lie further apart, for their height?
# :::

# %%
figure1, figure2 = (
    ITEMS[name].run() if recompute else ITEMS[name].recorded() for name in ("figure1", "figure2")
)

# %%
show(
    vinfo.plot(*figure1),
    caption="Recorded run, after the paper's Figure 1: RoBERTa-base on EWT, the Broad Twitter Corpus "
    "and SST-2, with 95% intervals. Each panel has its own scale. Look at the space between the two curves.",
    alt="Conditional and baselined information at twelve layers, for upos, deprel, ner and sentiment.",
)

# %%
show(
    vinfo.plot(*figure2),
    caption="Recorded run, after the paper's Figure 2: RoBERTa-base on EWT, fine-grained tags.",
    alt="For xpos, baselined information falls in the last two layers, and conditional information less.",
)

# %% [markdown]
# **What to see.** First read the heights. Context adds about a bit for `deprel`, several times what it adds
# for any other task, because the word leaves so much open. Then read where each curve levels off. The tasks
# on words do so by about layer 4, while sentiment climbs until layer 7 or 8. Last, look at the space between
# the two curves, which widens towards the top.
#
# ## The space between the curves
#
# That space is [what the layer has lost of the word](../theory/conditional_probing.py): the bits that layer 0
# gives back to a probe that already has the layer. On five different scales it is hard to compare, so let us
# draw it alone, as a share of all that the layer adds.

# %%
by_task = {run.table["task"].iloc[0]: run for run in figure1 + figure2}
curves = pd.concat(run.summary() for run in by_task.values()).dropna(subset="conditional")
missed = 1 - curves["baselined"] / curves["conditional"]

# %% tags=["hide-input"]
figure, axes = subplots(figsize=(6.8, 2.7))
grid = 100 * missed.unstack().loc[["upos", "xpos", "deprel", "ner", "sentiment"]]
shades = sns.light_palette(COLOURS["baselined"], as_cmap=True)
sns.heatmap(grid, annot=True, fmt=".0f", cmap=shades, vmin=0, vmax=20, cbar=False, linewidths=1, ax=axes)
axes.set(title="Conditional information that the baselined measure misses (%)", ylabel="")
axes.grid(False)
axes.tick_params(rotation=0, length=0)
show(
    figure,
    caption="Recorded runs: RoBERTa-base on EWT, the Broad Twitter Corpus and SST-2. Read each row from left "
    "to right. Sentiment's first layers add so few bits that their shares are mostly noise.",
    alt="A table of shares by task and layer. For upos and xpos they grow steadily with depth, to about a "
    "seventh. For deprel they stay under a twentieth.",
)

# %% [markdown]
# **Why.** A layer can lose only what the word had to give. For parts of speech the word gives nearly
# everything, so a small blurring of it is large beside the little that context adds. For `deprel` the loss is
# of much the same size in bits, but it is set against a far larger gain.
#
# **What else could explain it?** Two vectors of one word also let a probe average out some of the noise in
# each, so a little space would remain even if nothing had been forgotten. That could explain the few per cent
# at the early layers. It does not explain why the share grows with depth.
#
# Does conditioning change which layer you would call the best? These curves are nearly flat at the top, so
# the highest point is partly luck. `best_layers` gives all the layers that cannot be told from the best: a
# set that holds the true best 95% of the time.

# %%
best = pd.DataFrame(
    {
        measure: {task: run.best_layers(task, measure) for task, run in by_task.items()}
        for measure in ("baselined", "conditional")
    }
)
best.rename_axis(columns="best layers")

# %% [markdown]
# These sets are from the same recorded runs of RoBERTa-base, on EWT, the Broad Twitter Corpus and SST-2.

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
share = missed.xs(12, level="layer")
in_both = {task: set(row["baselined"]) & set(row["conditional"]) for task, row in best.iterrows()}
lost = (curves["conditional"] - curves["baselined"]).xs(12, level="layer")
early, late = (by_task["deprel"].estimate("deprel", "conditional", layer) for layer in (4, 12))
assert share[["upos", "xpos"]].min() > share[["deprel", "ner", "sentiment"]].max()
assert all(in_both.values()) and (early - late).interval()[0] > 0
assert (
    np.isclose(lost["deprel"], lost["upos"], rtol=0.3) and best.loc["sentiment"].map(min).between(7, 8).all()
)
say(f"""
In the recorded runs of RoBERTa-base, conditioning matters most for parts of speech. At layer 12, the
baselined measure misses {share["upos"]:.0%} of what the layer adds for `upos`, and {share["xpos"]:.0%} for
`xpos`. For dependency labels it misses {share["deprel"]:.0%}, for entities {share["ner"]:.0%} and for
sentiment {share["sentiment"]:.0%}. But on no task does it clearly move the best layer: the two sets always
have a layer in common.

Nor does conditioning explain away every decline. Even given the word, layer 12 holds
{(early - late).bits:.2f} bits less about dependency labels than layer 4 does. That loss is of something that
context had supplied.
""")

# %% [markdown]
# **What this does not show.** Two sets that overlap do not show that the best layer is the same, only that
# these data cannot tell. And the tasks come from three corpora, so a
# difference between two panels may belong to the text as much as to the task. [What
# replicates](what_replicates.py) tests each of the paper's statements about these figures with an interval of
# its own.
#
# Next: [the entropies and scores behind these curves](full_results.py).
#
# ## Exercises
#
# :::{exercise}
# :label: figures-heights
# A colleague reads Figure 1 and says, "RoBERTa knows far more about dependency labels than about names: a bit
# a word against an eighth." What is wrong with that?
# :::
#
# :::{solution} figures-heights
# :class: dropdown
# A layer cannot add more than the baseline leaves. Most words are plainly in no name, so there are few bits a
# word to find. Divide each curve by layer 0's entropy, from [Table 2](full_results.py), for the share that
# context removes. Even that compares two corpora and two sets of labels.
# :::
#
# :::{exercise}
# :label: figures-order
# Take *good, not bad* and *bad, not good*. What can a probe on the mean of layer 0 do with these two? Why can
# a probe on the mean of layer 6 do better, although a mean ignores order?
# :::
#
# :::{solution} figures-order
# :class: dropdown
# The two have the same words, so apart from a small trace of position their means at layer 0 are equal, and
# the probe can only hedge. By layer 6, the vector of *good* depends on whether *not* came before it. The
# order has been written into the vectors before the mean is taken.
# :::
#
# :::{exercise}
# :label: figures-check
# Check the probe that we built by hand against the library. Run this chapter with `model = "elmo-mini"` and
# `tasks = ["sentiment"]`. Which number of the live run should it match?
# :::
#
# :::{solution} figures-check
# :class: dropdown
# `sentiment` should match `live.estimate("sentiment", "conditional", layers[-1])`, up to the rounding of the
# means. Both are the same two probes on the same mean vectors.
# :::
