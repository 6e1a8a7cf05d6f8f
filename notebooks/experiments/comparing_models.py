# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Comparing models
#
# **What does one model know that another does not?**
#
# The baseline can be anything. With a second model as the baseline, conditional information answers a
# question that two separate scores cannot: two models may score the same and still know different things.
#
# *Prerequisites:* [RoBERTa, layer by layer](roberta_layers.py). *Running time:* about half a minute, after
# two models have been downloaded (430 MB each).

# %% tags=["parameters"]
model = "dslim/bert-base-NER"  # a hub name, a folder, or elmo-mini
baseline = "model:google-bert/bert-base-cased"  # model:NAME, untrained, word, previous or layer:N
corpus = "sample"  # sample, ewt, btc or sst2
task = "ner"  # a label column of that corpus
layers = "auto"  # such as 1,6,12, or None for all; auto is an early layer and the last
max_sentences = 80  # use only this many sentences of each split, from 20 to 1,000; None for all
seed = 0  # seeds every random choice; 0 or more
recompute = False  # compute the full-size runs afresh, in place of reading their records

# %%
import pandas as pd

import vinfo
from vinfo.chapters import brief, choose_layers, literal, read_parameters, rounded, say, show
from vinfo.reproduce import ITEMS

read_parameters("comparing_models", globals())  # papermill passes most values as text

# %% [markdown]
# ## What did fine-tuning add?
#
# `dslim/bert-base-NER` is BERT after further training to tag names. The baseline `model:NAME` gives each
# probe the **same layer** of another model, here the BERT that it started from. The two models may split
# words differently, since each gives one vector a word. [Other baselines](../../book/guides/baselines.md)
# work the same way.

# %%
layers = choose_layers(model, layers, auto=[3, 12], baseline=baseline)
live = vinfo.Study(
    model, corpus, [task], layers=layers, baseline=baseline, max_sentences=max_sentences, seed=seed
).run(progress=False)

# %%
say(f"Live run: {literal(model)} given {literal(baseline)}, on {literal(corpus)}, task {literal(task)}.")

# %%
rounded(live.summary(), 3)

# %%
say(
    " ".join(
        f"Layer {n} adds {live.estimate(task, 'conditional', n)}." for n in live.breakdown["layer"].unique()
    )
)

# %% [markdown]
# The model-written sample has too few names to conclude from. The Broad Twitter Corpus has enough. This is
# the result of `vinfo reproduce finetuning --out runs/tuned`.

# %%
(tuned,) = ITEMS["finetuning"].run() if recompute else ITEMS["finetuning"].recorded()

# %%
show(
    vinfo.plot(tuned),
    caption="Recorded run: `dslim/bert-base-NER` given the same layer of BERT, for names in the Broad "
    "Twitter Corpus, with 95% intervals. Look at the last layer, where the two measures disagree.",
    alt="Conditional information rises with depth. Baselined stays near zero, and ends below it.",
)

# %% tags=["hide-input"]
first, last = (tuned.estimate("ner", "conditional", layer) for layer in (1, 12))
lead = tuned.estimate("ner", "baselined", 12)
assert (last - first).interval()[0] > 0 > lead.bits and (last - lead).interval()[0] > 0

# %%
say(f"""
In the recorded run, fine-tuning seems at first to have done nothing for tweets: the last layer's lead over
BERT's is {brief(lead)} bits. Yet given BERT, that layer adds {brief(last)}. It holds something that BERT's
last layer lacks, and has lost something that it has. Layer 1 adds only {first.bits:.3f}. Whether the gain is
owed to training on *names* is another question, as the next section shows.
""")

# %% [markdown]
# ## A control: what does the model's own other layer add?
#
# It is tempting to read any gain over another model as knowledge that the other model lacks. But the
# baseline was only one of its layers. A second view of the same words nearly always helps a probe a little,
# much as two imperfect judges beat one. So before crediting a gain to the *model*, ask what a second layer
# of the baseline's own model would have added.
#
# We hold one baseline fixed, layer 6 of BERT, and add layers 3 and 9: BERT's own, RoBERTa's, and GPT-2's.
#
# :::{admonition} Predict
# GPT-2 cannot see the words that follow. Can it add anything to BERT, which can?
# :::

# %%
across = ITEMS["across"].run() if recompute else ITEMS["across"].recorded()
added = pd.DataFrame(
    {
        f"layer {layer}": {
            name: run.estimate("upos", "conditional", layer)
            for name, run in zip(["BERT itself", "RoBERTa", "GPT-2"], across, strict=True)
        }
        for layer in (3, 9)
    }
)
added.map(brief).rename_axis("bits added to BERT's layer 6")

# %% tags=["hide-input"]
own, roberta, gpt2 = added["layer 9"]
behind = across[2].estimate("upos", "baselined", 9)
assert all(each.interval()[0] > 0 for each in (own, roberta - own, gpt2 - own)) and behind.interval()[1] < 0
say(f"""
Recorded runs on EWT, part of speech. BERT's own layer 9 adds {own.bits:.3f} bits, so that much is to be had
with no second model at all. RoBERTa's layer 9 adds {roberta.bits:.3f}. The part that can be credited to its
being another model is the difference, {brief(roberta - own)}.

GPT-2's layer 9 is {-behind.bits:.3f} bits *worse* than the baseline on its own. Yet it adds {gpt2.bits:.3f},
which is more than BERT's own layer does. A weaker judge who makes different mistakes can be the more useful
second opinion.
""")

# %% [markdown]
# ## Three models, each given its own embeddings
#
# BERT and RoBERTa read the whole sentence. GPT-2 reads from left to right, so a word's vector knows nothing
# of the words after it.

# %%
runs = ITEMS["models"].run() if recompute else ITEMS["models"].recorded()

# %%
show(
    vinfo.plot(
        *runs,
        measures=["conditional"],
        labels=["RoBERTa-base", "BERT-base", "GPT-2"],
        title="Part of speech, given each model's own layer 0",
    ),
    caption="Recorded runs: three models on EWT, part of speech, each given its own layer 0, "
    "with 95% intervals.",
    alt="Conditional information against layer for RoBERTa, BERT and GPT-2.",
)

# %% [markdown]
# Take care: these curves have **different baselines**. A model whose embeddings say less has more left to
# add. To rank the models, compare the entropy that remains. The sentences are the same, so that comparison
# is paired too.

# %%
by_model = dict(zip(["RoBERTa", "BERT", "GPT-2"], runs, strict=True))
remaining = {name: run.estimate("upos", "v_entropy_with_baseline", 6) for name, run in by_model.items()}
pd.DataFrame(
    {
        "bits, given layer 0": {name: run.value("upos", "v_entropy", 0) for name, run in by_model.items()},
        "bits, given layers 0 and 6": {name: each.bits for name, each in remaining.items()},
    }
).round(3)

# %% tags=["hide-input"]
behind = {name: remaining["GPT-2"] - remaining[name] for name in ("RoBERTa", "BERT")}
assert all(gap.interval()[0] > 0 for gap in behind.values())

# %%
say(f"""
At layer 6 of the recorded runs, GPT-2 leaves more uncertainty than either of the others: against RoBERTa,
{brief(behind["RoBERTa"])} bits more. BERT minus RoBERTa is {brief(remaining["BERT"] - remaining["RoBERTa"])}.
""")

# %% [markdown]
# That fits the idea that a tag often depends on the next word, but does not prove it: the models also differ
# in their training text and their tokenizers. Only a comparison in which one thing changes, and that has a
# control, can credit the bits to that thing.
#
# ## The answer
#
# Give a probe one model, and measure what the other adds. In the recorded runs, that found bits that the two
# separate scores hid: in a fine-tuned BERT that scores no better than its origin, and in a GPT-2 that scores
# worse than BERT.
#
# **What this does not show.** Nearly any second view of the words adds something, so a gain is not yet
# knowledge that the first model lacks. Set it beside what another layer of the first model adds.
#
# ## Exercises
#
# :::{exercise}
# :label: comparing-both-ways
# Model A adds 0.05 bits to model B, and B adds 0.02 to A. With the same probes, which is better alone, and by
# how much?
# :::
#
# :::{solution} comparing-both-ways
# :class: dropdown
# Both figures subtract the same entropy, that of the probe on both. So $H(B) - H(A) = 0.05 - 0.02$: A is
# better alone by 0.03 bits, which is its baselined information. Yet B still holds something that A lacks.
# :::
#
# :::{exercise}
# :label: comparing-control
# Suppose that two models were trained alike, from different random seeds. Would you expect one to add nothing
# to the other? What does that suggest as a control for the effect of fine-tuning?
# :::
#
# :::{solution} comparing-control
# :class: dropdown
# No. Each makes errors of its own, and a probe that sees both can average them out. So a fine-tuned model's
# gain over its origin is best set beside the gain of a model that was trained further for as long, on another
# task.
# :::
