# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # ELMo: Table 1
#
# **Does an ELMo's second layer really know less syntax than its first?**
#
# ELMo {cite:p}`peters2018` came just before the transformers, and has only three layers. Layer 0 builds a
# vector for each word from its characters. Layers 1 and 2 are LSTMs: recurrent networks that read the
# sentence word by word, once from each end.
#
# Probes find syntax more easily in layer 1 than in layer 2, which is usually read as a division of labour:
# syntax below, meaning above. But there is a duller explanation. The word alone says much about syntax, and
# layer 1 is one step nearer to the word. Table 1 of {cite:t}`hewitt2021` tells the two apart, by giving both
# probes layer 0.
#
# We use **`elmo-mini`**, [a small model of the same design](../../book/reference/elmo.md) that ships with
# `vinfo`. It is a stand-in: far smaller than the published ELMo, and trained for an hour on one core.
#
# *Prerequisites:* [RoBERTa, layer by layer](roberta_layers.py). *Running time:* about 15 seconds.

# %% tags=["parameters"]
model = "elmo-mini"  # or elmo-small, elmo-original, elmo-5.5b, or a folder
corpus = "sample"  # sample, ewt, btc, sst2 or ontonotes
data = None  # the folder that holds that corpus, which ontonotes needs
tasks = ["upos", "sentiment"]  # label columns of that corpus; the sample also has xpos, deprel and ner
protocol = "default"  # or paper, to train the probes as the paper did
seed = 0  # seeds every random choice; 0 or more
recompute = False  # compute the full-size run afresh, in place of reading its record

# %%
import pandas as pd

import vinfo
from vinfo.chapters import brief, literal, read_parameters, rounded, say, show
from vinfo.plots.style import COLOURS, GREY, MARKERS, subplots
from vinfo.reproduce import ITEMS, published_table1, tables

read_parameters("elmo_table1", globals())  # papermill passes most values as text

# %% [markdown]
# ## The five tasks
#
# | task | the label | our corpus | the paper's |
# |---|---|---|---|
# | `upos` | one of 17 parts of speech | English Web Treebank | OntoNotes |
# | `xpos` | a finer, English-specific tag | English Web Treebank | OntoNotes |
# | `deprel` | the word's relation to its syntactic head | English Web Treebank | OntoNotes |
# | `ner` | whether the word begins or continues a name, and of what | Broad Twitter Corpus | OntoNotes |
# | `sentiment` | whether a film review is positive | SST-2 | SST-2 |
#
# The first four label each word (the paper's Equation 4). Sentiment labels a sentence, so its probe reads the
# mean of the words' vectors (Equation 5). The sample corpus has all five, so any row of the table can be run
# live, though it is too small to conclude anything from.

# %%
live = vinfo.Study(model, corpus, tasks, data=data, protocol=protocol, seed=seed).run(progress=False)

# %%
say(f"Live run: {literal(model)} on {literal(corpus)}, for {', '.join(map(literal, tasks))}.")

# %%
tables.information([live])

# %% [markdown]
# Each cell is a number of bits, with its 95% interval. Read along a row: the first two columns compare each
# layer with layer 0, and the last two say what each adds to it.
#
# ## The gap between the layers
#
# The paper's argument rests on one contrast, which we call the **gap**: layer 1's information minus layer
# 2's. Write $B$ for layer 0, and $\phi_1$ and $\phi_2$ for the others. Both layers are measured from the same
# $H_\mathcal{V}(Y \mid B)$, so it cancels:
#
# $$\begin{aligned}
# & \text{baselined gap} \\
# & \quad = H_\mathcal{V}(Y \mid \phi_2) - H_\mathcal{V}(Y \mid \phi_1), \\
# & \text{conditional gap} \\
# & \quad = H_\mathcal{V}(Y \mid B, \phi_2) - H_\mathcal{V}(Y \mid B, \phi_1).
# \end{aligned}$$
#
# So four probes give both gaps. Here they are by hand, for the first task of the live run.

# %%
task = live.table["task"].iloc[0]
alone = {layer: live.estimate(task, "v_entropy", layer) for layer in (1, 2)}
with_word = {layer: live.estimate(task, "v_entropy_with_baseline", layer) for layer in (1, 2)}
gap = {"baselined": alone[2] - alone[1], "conditional": with_word[2] - with_word[1]}
pd.DataFrame({f"layer 1 minus layer 2, for {task}": gap})

# %% tags=["hide-input"]
assert abs(gap["baselined"].bits - live.value(task, "baselined", 1) + live.value(task, "baselined", 2)) < 1e-6

# %% [markdown]
# :::{admonition} Predict
# Suppose that the duller explanation is the whole truth: layer 1 leads only because it has kept more of the
# word. What is the conditional gap then? And what is it if layer 1 really has more syntax?
# :::
#
# ## What the paper found
#
# This is Table 1 **as published**, in bits, for the 5.5B ELMo on OntoNotes and SST-2. We have added the gaps.

# %%
published = published_table1()
published_gaps = published.xs(1, axis=1, level="layer") - published.xs(2, axis=1, level="layer")
rounded(published.join(pd.concat({"gap": published_gaps}, axis=1).swaplevel(axis=1)).sort_index(axis=1), 2)

# %% tags=["hide-input"]
before, after = published_gaps["baselined"], published_gaps["conditional"]
assert all(0 < after[task] < before[task] for task in ("upos", "xpos", "deprel"))
say(f"""
The duller explanation predicts a conditional gap of zero, and the other a gap that does not change. The
published result lies between them. Given the word, the gap for `upos` shrinks from {before["upos"]:.2f} bits
to {after["upos"]:.2f}, and for `deprel` from {before["deprel"]:.2f} to {after["deprel"]:.2f}. So the word
explains part of layer 1's lead, and not all of it.
""")

# %% [markdown]
# ## At full size
#
# Now the same table for our stand-in, from a recorded run on the open corpora. `vinfo reproduce table1 --out
# runs/table1` computes it. Model and corpora both differ from the paper's, so compare the patterns and not
# the numbers.

# %%
runs = ITEMS["table1"].run() if recompute else ITEMS["table1"].recorded()
tables.information(runs)

# %%
by_task = {run.table["task"].iloc[0]: run for run in runs}
gaps = {
    (task, measure): run.estimate(task, measure, 1) - run.estimate(task, measure, 2)
    for task, run in by_task.items()
    for measure in ("baselined", "conditional")
}

# %% tags=["hide-input"]
figure, (ours, theirs) = subplots(1, 2, sharex=True, sharey=True)
for offset, measure in [(-0.15, "baselined"), (0.15, "conditional")]:
    places = [index + offset for index in range(len(by_task))]
    look = {"color": COLOURS[measure], "marker": MARKERS[measure], "linestyle": ""}
    ours.hlines(
        places, *zip(*(gaps[task, measure].interval() for task in by_task), strict=True), look["color"]
    )
    ours.plot([gaps[task, measure].bits for task in by_task], places, label=measure, **look)
    theirs.plot(published_gaps[measure][list(by_task)], places, **look)
for panel, title in [(ours, "elmo-mini, open corpora"), (theirs, "ELMo, as published")]:
    panel.axvline(0, color=GREY, linewidth=0.8)
    panel.set(title=title, xlabel="layer 1 minus layer 2 (bits)")
ours.set_yticks(range(len(by_task)), by_task)
ours.invert_yaxis()
figure.legend(loc="outside lower center", ncols=2, frameon=False)
show(
    figure,
    caption="Left, recorded run: `elmo-mini` on EWT, the Broad Twitter Corpus and SST-2, with paired "
    "95% intervals. Right: the same differences in the published table, which has two decimals and no "
    "intervals.",
    alt="Layer 1 minus layer 2 on five tasks, baselined and conditional, here and as published.",
)

# %% [markdown]
# **What to see.** A mark to the right of zero means that layer 1 is ahead. The two panels disagree about
# that: the published ELMo's first layer leads, and ours does not. Now compare the two marks of each syntactic
# task. In both panels, the conditional mark lies to the left of the baselined one.
#
# **Why.** Giving a probe the word restores whatever its layer has lost of the word. Layer 2 has lost more, so
# it gains more, and the gap moves its way. We can put an interval on that move, since it is a difference of
# estimates on the same sentences.

# %%
syntax = ["upos", "xpos", "deprel"]
shift = {task: gaps[task, "baselined"] - gaps[task, "conditional"] for task in syntax}
pd.DataFrame({"conditioning moves the gap towards layer 2 by": shift}).map(brief)

# %% [markdown]
# **What else could explain it?** Layer 0 is built from characters, so it may carry a suffix or a capital
# letter more plainly than either LSTM does. "The word" here means all of that, and not only its identity. As
# for the panels' disagreement, `elmo-mini` is so small that it may need both layers just to take in the
# neighbours. The corpora differ too, and this experiment cannot separate those causes.
#
# ## The answer

# %% tags=["hide-input"]
assert all(gaps[task, "baselined"].interval()[0] < 0 for task in syntax)
assert all(gaps[task, "conditional"].interval()[1] < 0 < shift[task].interval()[0] for task in syntax)
say(f"""
In the recorded run of `elmo-mini` on EWT, no. Its first layer has no lead to explain: on dependency labels it
is {-gaps["deprel", "baselined"].bits:.2f} bits *behind* the second. In that, it is unlike the published
ELMo, whose claim therefore **cannot be tested here**.

But the paper's mechanism is there. On all three syntactic tasks, giving both probes the word helps layer 2
more than layer 1, by {shift["upos"].bits:.3f} bits for part of speech and {shift["deprel"].bits:.3f} for
dependency labels. The deeper layer has kept less of the word, and baselined probing counts that against it.
""")

# %% [markdown]
# **What this does not show.** None of this is evidence about the published ELMo. With its weights and
# [OntoNotes](../../book/guides/ontonotes.md), the paper's own setting is one command:
#
# ```bash
# vinfo reproduce table1 --model elmo-5.5b --corpus ontonotes --data conll-2012 \
#     --protocol paper --out runs/table1
# ```
#
# Next: [the same five tasks in RoBERTa](roberta_figures.py).
#
# ## Exercises
#
# :::{exercise}
# :label: elmo-lost
# From the published table, work out how much each layer has lost of what layer 0 says about `deprel`. Check
# that the two losses account for the change in the gap.
# :::
#
# :::{solution} elmo-lost
# :class: dropdown
# A layer's loss is its conditional less its baselined information: $1.00 - 0.99 = 0.01$ bits for layer 1, and
# $0.87 - 0.81 = 0.06$ for layer 2. They differ by 0.05, and the gap shrinks by just that, from 0.18 to 0.13.
# :::
#
# :::{exercise}
# :label: elmo-impossible
# One pair of figures in the published table is in an order that true values cannot have. Find it. What does
# it tell you about differences of 0.01 bits in that row?
# :::
#
# :::{solution} elmo-impossible
# :class: dropdown
# For sentiment at layer 1, conditional information is 0.17 and baselined information 0.18. A probe with both
# sources could ignore layer 0, so in truth the conditional figure is at least as large. The difference is
# [estimation error](../theory/probing_is_estimation.py), so no other difference of that size in the row can
# be trusted either.
# :::
#
# :::{exercise}
# :label: elmo-previous
# The gap says which layer is better. How would you ask instead whether layer 2 knows any syntax that layer 1
# does not? Can the answer be yes when the gap favours layer 1?
# :::
#
# :::{solution} elmo-previous
# :class: dropdown
# Make layer 1 the baseline: `vinfo.Study("elmo-mini", "sample", ["deprel"], layers=2, baseline="layer:1")`.
# The baselined information is then minus the gap, and the conditional information answers the question. It
# can be positive whatever the gap is, as the weaker student of [Conditional
# probing](../theory/conditional_probing.py) showed.
# :::
