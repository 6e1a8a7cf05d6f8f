# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # RoBERTa, layer by layer
#
# **What does a layer of RoBERTa know about part of speech that the word alone does not?**
#
# RoBERTa is a transformer language model. It turns each word into a vector, and then passes the vectors
# through twelve layers, in each of which a word can take in something from its neighbours. Somewhere on the
# way, *book* in *Do not book this tour* comes to look like a verb. We want to know where, and by how much.
#
# We put the method to it twice. A small **live** run shows every step, and follows the parameters below. A
# **recorded** run on a whole treebank, a corpus whose grammar people have labelled, is large enough to
# support a conclusion.
#
# *Prerequisites:* [Conditional probing](../theory/conditional_probing.py). *Running time:* about half a
# minute, after the model has been downloaded (500 MB).

# %% tags=["parameters"]
model = "FacebookAI/roberta-base"  # a hub name, a folder, or elmo-mini
corpus = "sample"  # sample, ewt, btc or sst2
task = "upos"  # a label column of that corpus
layers = "auto"  # such as 1,6,12, or None for all; auto spreads three over the model's depth
baseline = "layer:0"  # layer:N, previous, word, untrained, model:NAME, none, or [word, length]
max_sentences = None  # use only this many sentences of each split, from 20 to 1,000; None for all
interval = "full"  # or evaluation, which is quicker, but leaves out the luck of the training sentences
seed = 0  # decides which training sentences choose each probe's prior; 0 or more
recompute = False  # compute the full-size runs afresh, in place of reading their records

# %%
import numpy as np
import pandas as pd

import vinfo
from vinfo.chapters import (
    brief,
    choose_layers,
    drawings,
    literal,
    read_parameters,
    rounded,
    say,
    show,
)
from vinfo.plots import plot_breakdown
from vinfo.reproduce import ITEMS

read_parameters("roberta_layers", globals())  # papermill passes most values as text

# %% [markdown]
# ## From sentences to examples
#
# A `Study` names a model, a corpus and a task. It gives the model each sentence as it was written, and keeps
# one vector for each word at each layer. Where the model splits a word into pieces, that is the mean of
# the pieces' vectors. Layer 0 is the embedding layer, which has seen the word and its position but none of
# its neighbours. That makes it the natural baseline $B$. (If a task labels whole sentences, an example is a
# sentence, and its vector is the mean of its words'.)

# %%
layers = choose_layers(model, layers, auto=[1, 6, 12], baseline=baseline)
settings = {"max_sentences": max_sentences, "interval": interval, "seed": seed}
study = vinfo.Study(model, corpus, [task], layers=layers, baseline=baseline, **settings)
train, test = study.examples(task, layers=[0, *layers])
train

# %% [markdown]
# These are the same kind of `Examples` as in the last two chapters, with a source for each layer. So we can
# take one step by hand: three probes, and two subtractions. We take the deepest of the study's layers, and
# use layer 0 as the baseline.

# %%
shallow, deep = "layer 0", f"layer {layers[-1]}"
of_shallow, of_deep, of_both = (
    vinfo.v_entropy(train, test, given, seed=seed, interval=interval)
    for given in ([shallow], [deep], [shallow, deep])
)
by_hand = {"baselined": of_shallow - of_deep, "conditional": of_shallow - of_both}
pd.DataFrame({f"{deep}, with {shallow} as the baseline": by_hand})

# %% [markdown]
# `study.run()` does that for every layer $\ell$, whose vector we write $\phi_\ell$. It keeps each probe, so
# that none is fitted twice:
#
# $$\begin{aligned}
# \text{baselined} &= H_\mathcal{V}(Y \mid B) - H_\mathcal{V}(Y \mid \phi_\ell), \\
# \text{conditional} &= H_\mathcal{V}(Y \mid B) - H_\mathcal{V}(Y \mid B, \phi_\ell).
# \end{aligned}$$

# %%
live = study.run(progress=False)
rounded(live.summary(), 3)

# %%
show(
    vinfo.plot(live),
    caption=f"Live run: {literal(model)} on {literal(corpus)}, task {literal(task)}. " + live.interval_note,
    alt="Conditional and baselined information against layer, from the live run.",
)

# %% [markdown]
# The `sample` corpus is a few thousand model-written, model-labelled words. With so few, the probe that has
# both sources often does best by switching layer 0 off, and then the two curves coincide. A probe also meets
# many words for the first time when it is tested, which flatters every layer above the baseline. The sample
# shows the method, and supports no conclusion.
#
# ## At full size
#
# The English Web Treebank (EWT) has some 200,000 training words, with tags checked by people. It stands in
# for OntoNotes, the licensed corpus that the paper used. One command probes every layer:
#
# ```bash
# vinfo probe --model FacebookAI/roberta-base --corpus ewt --task upos --out runs/upos
# ```
#
# We ran it for two more models of the same size. BERT is RoBERTa's forerunner. GPT-2 reads from left to
# right, so a word's vector knows nothing of the words after it.
#
# :::{admonition} Predict
# A model's last layers are trained to predict words, and not to remember them. What will each curve do
# there? And which of the three models will gain least from context?
# :::

# %%
runs = ITEMS["headline"].run() if recompute else ITEMS["headline"].recorded()
full = dict(zip(["RoBERTa", "BERT", "GPT-2"], runs, strict=True))

# %%
show(
    ITEMS["headline"].lay_out(runs),
    caption="Recorded runs: part of speech on EWT, each model against its own layer 0, with 95% intervals. "
    "In each panel the two measures climb together, and then part. Rings mark the layers that cannot be told "
    "from the best.",
    alt="Three panels, for RoBERTa, BERT and GPT-2. Baselined information falls in the last layers, a little "
    "for RoBERTa and steeply for the others. Conditional information stays nearly level.",
)

# %% [markdown]
# **What to see.** In all three recorded runs, both curves rise through the early layers, as context settles
# the words that could have several tags. Then the baselined curve turns down. For RoBERTa-base it is level
# from layer 3 to layer 10, and falls only at the top. For BERT and GPT-2 it falls sooner and further. Read
# alone, it says that the deep layers forget syntax. The conditional curve falls far less.
#
# **Why.** Suppose that layer 0 is sure of a word's tag. By layer 12 that word's vector has mixed with its
# neighbours', and a probe is a little less sure. Baselined probing counts that as lost information.
# Conditional probing does not, because its probe still has layer 0 to look at. Here is BERT's last layer as
# bars.

# %%
entropies = full["BERT"].summary().loc["upos"]
bars = {
    "layer 0": entropies["v_entropy"][0],
    "layer 12": entropies["v_entropy"][12],
    "layers 0 and 12": entropies["v_entropy_with_baseline"][12],
}

# %%
show(
    drawings.entropy_bars(bars, from_nothing=False),
    caption="Recorded run: BERT-base on EWT. The two lower bars differ by what the word says and layer 12 no "
    "longer does.",
    alt="Three bars of cross-entropy, given layer 0, layer 12, and both. Each is shorter than the last.",
)

# %% [markdown]
# ### Is the fall real?
#
# The bands overlap in places, but that is the wrong thing to look at. Every probe is scored on the same
# sentences, so most of their noise is shared. Estimates subtract example by example, and the interval of
# a difference is narrower than the bands suggest. How much does each measure change from the middle of each
# model, layer 6, to its top?

# %%
changes = pd.DataFrame(
    {
        measure: {
            name: run.estimate("upos", measure, 12) - run.estimate("upos", measure, 6)
            for name, run in full.items()
        }
        for measure in ("baselined", "conditional")
    }
)
changes.map(brief).rename_axis("change in bits")

# %% tags=["hide-input"]
lost, kept = changes["baselined"], changes["conditional"]
assert all(lost[name].interval()[1] < 0 < (kept[name] - lost[name]).interval()[0] for name in full)
assert all(low < 0 < high for low, high in (kept[name].interval() for name in ("RoBERTa", "BERT")))
assert kept["GPT-2"].interval()[1] < 0 and kept["GPT-2"].bits > lost["GPT-2"].bits / 4
say(f"""
In these recorded runs, all three baselined falls are real. For RoBERTa and BERT,
the conditional change cannot be told from zero. GPT-2 does lose some of what context gave it, but that is
only {kept["GPT-2"].bits / lost["GPT-2"].bits:.0%} of its baselined fall.
""")

# %% [markdown]
# ### What else could explain it?
#
# Layer 0 might simply be a poor stand-in for the word. Or any deep network, trained or not, might mix in
# enough of the neighbours to help. Other baselines test both ideas. `word` is the word's identity, one-hot.
# `untrained` is the same layer of a RoBERTa with random weights.

# %%
others = ITEMS["baselines"].run() if recompute else ITEMS["baselines"].recorded()

# %%
show(
    ITEMS["baselines"].lay_out(others),
    caption="Recorded runs: RoBERTa-base on EWT at layers 3, 9 and 12, with 95% intervals. A weaker baseline "
    "leaves more to add, so each panel has its own scale. Compare their shapes.",
    alt="Conditional and baselined information against three baselines: layer 0, the word, and the untrained "
    "model.",
)

# %% tags=["hide-input"]
_, of_word, of_untrained = others
change = {
    measure: of_word.estimate("upos", measure, 12) - of_word.estimate("upos", measure, 3)
    for measure in ("baselined", "conditional")
}
untrained = [of_untrained.value("upos", "v_entropy_of_baseline", layer) for layer in (3, 9, 12)]
assert change["baselined"].interval()[1] < 0 < (change["conditional"] - change["baselined"]).interval()[0]
assert untrained == sorted(untrained) and untrained[0] > full["RoBERTa"].value("upos", "v_entropy", 0)
say(f"""
Given the word itself, the picture is the same. From layer 3 to layer 12 of RoBERTa-base, baselined
information changes by {change["baselined"].bits:+.3f} bits, and conditional information by
{change["conditional"].bits:+.3f}.

And depth alone does not help. The untrained model leaves {untrained[0]:.2f} bits at layer 3 and
{untrained[-1]:.2f} at layer 12, far more than the trained embeddings do. That is also why the third panel
rises to the end: its baseline gets worse with each layer, while the trained layer gets no better.
""")

# %% [markdown]
# ## Which words?
#
# So far these are means. `study.pointwise` has each evaluation word's own bits, so we can read the words
# behind them. A record holds no text, so for this we go back to the live run, and to its deepest layer.
#
# :::{admonition} Predict
# Think of a word whose tag only its neighbours can settle. Then think of one whose tag is plain from the
# word, but that stands where another part of speech would fit. Which will a deep layer win, and which might
# it lose?
# :::

# %%
top = int(live.breakdown["layer"].max())
words = study.pointwise(task, top)
ahead = words[words["conditional_bits"] > 0.05]  # the layer helps the baseline, by enough to print
behind = words[words["baselined_bits"] < -0.05]  # the layer alone is worse than the baseline
settled, slipped = ahead.nlargest(5, "conditional_bits"), behind.nsmallest(5, "baselined_bits")


# %% tags=["hide-input"]
def in_context(row):
    if "word" not in words:  # The task labels whole sentences.
        return row.text
    near = words[(words["sentence"] == row.sentence) & ((words["position"] - row.position).abs() <= 3)]
    return " ".join(f"[{each.word}]" if each.Index == row.Index else each.word for each in near.itertuples())


def paid(rows):
    probes = {"_of_baseline": "baseline", "": f"layer {top}", "_with_baseline": "both"}
    bits = {name: rows[f"surprisal{role}_bits"].round(1) for role, name in probes.items()}
    table = pd.DataFrame({"label": rows["label"], **bits}).set_axis(list(map(in_context, rows.itertuples())))
    return table if len(table) else None


units = "words" if "word" in words else "sentences"
say(f"Live run: layer {top} of {literal(model)} on {literal(corpus)}, given {literal(baseline)}.")
if len(ahead):
    say(f"""First, **the {units} that the layer helps most**. Each number is the surprisal of the true label,
        in bits, to the probe that sees the baseline, the layer, or both. Look for something that the baseline
        could not know, such as a word that is used against its habit, or was never met in training.""")
else:
    say(f"Added to the baseline, the layer helps with none of the {len(words):,} {units}.")
paid(settled)

# %% tags=["hide-input"]
alone, together = behind["baselined_bits"].sum(), behind["conditional_bits"].sum()
if behind.empty:
    say(f"Alone, the layer does about as well as the baseline, or better, on all {len(words):,} {units}.")
else:
    say(f"""And **the {units} that the layer lost**. Alone, it does worse than the baseline on {len(behind):,}
        of the {len(words):,}, by {-alone:.1f} bits in all.""")
if len(behind) and baseline != "none":
    say(f"""With the baseline beside it, the change on those same {units} is {together:+z.1f} bits. Compare
        the last two columns. Where *both* is cheaper, the baseline has given back what the layer let go.
        Where it is not, the layer misled the probe.""")
    if np.isclose(together, alone, rtol=0.05):
        say("""In this run next to nothing was given back. With few sentences to learn from, the wider probe
            often does best by all but ignoring the baseline.""")
paid(slipped)

# %% [markdown]
# A few extreme examples are anecdotes, and one may just be mislabelled. The recorded run has enough words to
# learn from both sources, and to take the mean for each tag.

# %%
show(
    plot_breakdown(full["RoBERTa"], "upos", 12, most=14, measures=["conditional", "baselined"]),
    caption="Recorded run: layer 12 of RoBERTa-base on EWT, given layer 0, for the commonest tags, with 95% "
    "intervals. The distance between a tag's two marks is what the layer has lost of those words.",
    alt="Conditional and baselined information for 14 tags. Subordinating conjunctions gain most. The two "
    "measures are furthest apart for adjectives and numerals.",
)

# %% tags=["hide-input"]
tags = full["RoBERTa"].breakdown.query("layer == 12 and by == 'label'").nlargest(14, "examples")
gain, alone = (tags.set_index("group")[column] for column in ("value", "baselined"))
assert gain.idxmax() == "SCONJ" and set((gain - alone).nlargest(2).index) == {"ADJ", "NUM"}
say(f"""
Context does most for subordinating conjunctions (`SCONJ`), at {gain["SCONJ"]:.1f} bits each: *that*, *as* and
*for* all have other uses. The layer has lost most of adjectives, {(gain - alone)["ADJ"]:.2f} bits each, and
of numerals, {(gain - alone)["NUM"]:.2f}. That fits a vector that has come to describe the word's place more
than the word: in *the ___ house*, an adjective, a noun and a numeral would all do.
""")

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
curves = full["RoBERTa"].summary().loc["upos"]
best = full["RoBERTa"].best_layers("upos")
start, most = curves["v_entropy"][0], curves["conditional"][best].mean()
say(f"""
This is what the recorded run of RoBERTa-base on EWT found. Given layer 0, a word's tag costs {start:.3f}
bits. The layers that cannot be told from the best ({", ".join(map(str, best))}) remove about {most:.2f} of
them, or {most / start:.0%}, and layer 3 has {curves["conditional"][3] / most:.0%} of that already.

From its layer 6 to its layer 12, baselined probing reports a loss of {-lost["RoBERTa"].bits:.3f} bits, while
conditional information changes by {kept["RoBERTa"].bits:+.3f}. What its deep layers lose is what the word
already says. The effect is small in RoBERTa, and about {lost["BERT"].bits / lost["RoBERTa"].bits:.0f} times
as large in BERT.

In the live run, of {literal(model)} on {literal(corpus)}, layer {top} adds
{live.estimate(task, "conditional", top)}, beyond the baseline {literal(baseline)}.
""")

# %% [markdown]
# **What this does not show.** It does not show that RoBERTa *uses* part of speech, only that an affine map
# can read it. No interval covers the choice of corpus or of probe, and none bounds what more training
# sentences would find. For that there is `vinfo.learning_curve`: see [Probing is
# estimation](../theory/probing_is_estimation.py). And a curve can depend on as
# little as [one space before each
# sentence](what_replicates.py#do-the-spacing-and-the-training-protocol-matter), so [Where context
# helps](where_context_helps.py) checks that these bits lie where they should.
#
# Next: [what "usable" information means](../theory/usable_information.py).
#
# ## Exercises
#
# :::{exercise}
# :label: layers-gap
# Write conditional less baselined information as a difference of two entropies. What does the space between
# the two curves measure?
# :::
#
# :::{solution} layers-gap
# :class: dropdown
# The baseline's entropy cancels, and leaves $H_\mathcal{V}(Y \mid \phi_\ell) - H_\mathcal{V}(Y \mid B,
# \phi_\ell)$. That is a conditional information with the roles exchanged: what layer 0 adds to layer $\ell$.
# So the space widens as a layer lets go of the word.
# :::
#
# :::{exercise}
# :label: layers-gpt2
# GPT-2's conditional curve is the lowest of the three. Write two sentences that begin with the same words,
# and in which the last shared word has different tags. What can a left-to-right model do with that word?
# :::
#
# :::{solution} layers-gpt2
# :class: dropdown
# Take *I know that song* and *I know that she sings*. *That* is a determiner in one and a conjunction in the
# other, yet GPT-2 gives it the same vector in both. No probe can do better than to hedge. This is a likely
# reason for the lower curve, though the models also differ in their training text.
# :::
#
# :::{exercise}
# :label: layers-previous
# Run this chapter with `baseline = "previous"`, so that each layer is compared with the one below it. Before
# you do, use the recorded figure to predict where the conditional information will be largest.
# :::
#
# :::{solution} layers-previous
# :class: dropdown
# At layer 1, where the recorded curve makes its largest step. A deep layer adds little to its neighbour, and
# on the small sample it may be *not detected*: the probe did best by ignoring it. That does not make the
# layer empty, since it holds nearly all that its neighbour does.
# :::
