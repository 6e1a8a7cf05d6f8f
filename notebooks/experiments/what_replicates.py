# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What replicates
#
# **Which of the paper's findings hold on open data?**
#
# Section 4.2 of {cite:t}`hewitt2021` makes its claims in words. We turn each into a contrast, put a paired
# interval on it, and let a fixed rule give the verdict. Our corpora are stand-ins, so this tests
# whether the findings **carry over**. It cannot show that the paper's own numbers are right or wrong.
#
# *Prerequisites:* [ELMo: Table 1](elmo_table1.py) and [RoBERTa: Figures 1 and 2](roberta_figures.py).
# *Running time:* about 20 seconds.

# %% tags=["parameters"]
model = "FacebookAI/roberta-base"  # a hub name, a folder, or elmo-mini
corpus = "sample"  # sample, ewt, btc or sst2
task = "upos"  # a label column of that corpus
layers = "auto"  # the live contrast is between the first and the last of these, such as 3,12
seed = 0  # seeds every random choice; 0 or more
recompute = False  # compute the full-size runs afresh, in place of reading their records

# %%
import numpy as np
import pandas as pd

import vinfo
from vinfo.chapters import brief, choose_layers, literal, read_parameters, say, show
from vinfo.plots.style import COLOURS, GREY, MARKERS, subplots
from vinfo.reproduce import ITEMS

read_parameters("what_replicates", globals())  # papermill passes most values as text

# %% [markdown]
# ## From a sentence to a contrast
#
# A **contrast** is a difference that a claim says is positive, or small. "Information decays in later layers"
# says that a shallow layer minus a deep one is positive. "Conditioning lessens the decay" says that this drop
# is larger for the baselined measure than for the conditional one.


# %%
def drop(run, task, measure, shallow, deep):
    return run.estimate(task, measure, shallow) - run.estimate(task, measure, deep)


def lessening(run, task, shallow, deep):
    return drop(run, task, "baselined", shallow, deep) - drop(run, task, "conditional", shallow, deep)


# %%
layers = choose_layers(model, layers, auto=[6, 12])
live = vinfo.Study(model, corpus, [task], layers=layers, seed=seed).run(progress=False)
shallow, deep = live.breakdown["layer"].min(), live.breakdown["layer"].max()
if shallow == deep:
    raise vinfo.VinfoError("A contrast needs two layers above layer 0. Give `layers` two, such as 1,2.")
contrast = drop(live, task, "baselined", shallow, deep)
contrast

# %% [markdown]
# ### Its interval, by hand
#
# That interval covers two kinds of luck: which sentences trained the probes, and which scored them. The
# first needs [more fits](../theory/probing_is_estimation.py#what-an-interval-covers). The second we can check
# by hand, since a result keeps each probe's bits for each evaluation sentence (or document, if the corpus
# marks them). We subtract the two probes sentence by sentence, draw the sentences again with replacement, and
# see how far the mean moves. This is a **paired bootstrap**. A hard sentence is hard for both probes, so its
# difficulty cancels in the subtraction. To see what that is worth, we also draw different sentences for each
# probe.

# %%
sums = live.sentences.pivot(index="sentence", columns="probe")
sizes = sums["examples"].iloc[:, 0].to_numpy()
of_shallow, of_deep = (sums["surprisal_bits", f"layer {layer}"].to_numpy() for layer in (shallow, deep))
draws, other_draws = np.random.default_rng(seed).integers(len(sizes), size=(2, 2000, len(sizes)))


def mean(bits, drawn):
    return bits[drawn].sum(axis=1) / sizes[drawn].sum(axis=1)


paired = np.percentile(mean(of_deep, draws) - mean(of_shallow, draws), [2.5, 97.5])
unpaired = np.percentile(mean(of_deep, draws) - mean(of_shallow, other_draws), [2.5, 97.5])

# %% tags=["hide-input"]
errors = contrast.standard_errors
# From the sums alone: where a probe made few mistakes, the library also allows for those not yet seen.
of_sentences = vinfo.Estimate.from_sums(*contrast.sums).standard_errors["evaluation"]
assert np.isclose(np.ptp(paired), 2 * 1.96 * of_sentences, rtol=0.2)
say(f"""
Live run: for {literal(model)} on {literal(corpus)}, the baselined drop in {literal(task)} from layer
{shallow} to layer {deep} has the paired bootstrap interval {paired[0]:z.3f} to {paired[1]:z.3f}. The unpaired
one is {np.ptp(unpaired) / np.ptp(paired):.1f} times as wide.

That covers the luck of the evaluation sentences, whose standard error the library puts at
{errors["evaluation"]:.3f} bits. Its own interval also covers the luck of the training sentences, whose
standard error is {errors["training"]:.3f}.
""")

# %% [markdown]
# ### From an interval to a verdict
#
# A claim that a contrast is positive **holds** if its 95% interval lies above zero, and **fails** if it
# lies below. An interval across zero is **unclear**, whichever side its middle is on. A claim of no change
# needs a margin, since no interval is ever exactly zero. Ours is 0.01 bits, the last digit that the paper
# prints. And a claim about a model that we do not have **cannot be tested here**.

# %%
MARGIN = 0.01
RESOLUTION = 0.001  # two fits of one probe can differ by nearly this much, so less counts as zero


def verdict(contrast, expected):
    low, high = contrast.interval()
    holds, fails = {
        "above 0": (low > RESOLUTION, high < -RESOLUTION),
        "below margin": (high < MARGIN, low > MARGIN),
        "within margin": (low > -MARGIN and high < MARGIN, low > MARGIN or high < -MARGIN),
    }[expected]
    return "holds" if holds else "fails" if fails else "unclear"


# %%
say(f"""
By this rule, the claim that baselined information decays in our live run gets the verdict
**{verdict(contrast, "above 0")}**.
""")

# %% [markdown]
# ## The claims
#
# For RoBERTa the paper names no layers. We compare the end of its first third, layer 4, with its last, layer
# 12, for every task, so that no task's own curve picks them.
#
# :::{admonition} Predict
# The paper says that conditioning lessens the decay for part of speech, and changes nothing for sentiment.
# Suppose that both are true. Which is the harder to confirm, on a thousand sentences or so?
# :::

# %%
runs = ITEMS["table2"].run() if recompute else ITEMS["table2"].recorded()
elmo, roberta = ({run.table["task"].iloc[0]: run for run in half} for half in (runs[:5], runs[5:]))

# %% tags=["hide-input"]
syntax, tags = ["upos", "xpos", "deprel"], ["upos", "xpos"]
claims = {
    1: ("Layer 1 has more syntax than layer 2", syntax, "baselined", "above 0"),
    2: ("It still has, given layer 0", syntax, "conditional", "above 0"),
    3: ("Conditioning takes from layer 1's lead", syntax, "lessening", "above 0"),
    4: ("Baselined part of speech decays", tags, "baselined", "above 0"),
    5: ("Conditional part of speech is kept", tags, "conditional", "below margin"),
    6: ("Conditioning lessens that decay", tags, "lessening", "above 0"),
    7: ("Conditioning brings layers closer", ["deprel"], "lessening", "above 0"),
    8: ("Conditioning changes nothing", ["ner", "sentiment"], "lessening", "within margin"),
}
contrasts, verdicts = {}, {}
for number, (_, names, kind, expected) in claims.items():
    for name in names:
        run, pair = (elmo[name], (1, 2)) if number <= 3 else (roberta[name], (4, 12))
        found = lessening(run, name, *pair) if kind == "lessening" else drop(run, name, kind, *pair)
        contrasts[number, name] = found
        verdicts[number, name] = "cannot be tested here" if number <= 3 else verdict(found, expected)


def table(numbers, model):
    text = f"| the paper says | verdict | in {model}, bits |\n|---|---|--:|"
    for number in numbers:
        words, names, _, expected = claims[number]
        for name in names:
            claim = f"{number}. {words} ({expected}): " if name == names[0] else f"{number}. "
            text += f"\n| {claim}`{name}` | **{verdicts[number, name]}** | {brief(contrasts[number, name])} |"
    return text


# %% [markdown]
# ### ELMo
#
# These claims are about one particular model, the published 5.5B ELMo, whose weights we do not have. A
# different model cannot confirm or refute them. For interest, the last column has the same contrasts in
# recorded runs of the stand-in `elmo-mini` on EWT. Claims 1 and 2 are the drop from layer 1 to layer 2,
# baselined and conditional, and claim 3 is the first minus the second. Brackets hold 95% intervals.

# %%
say(table([1, 2, 3], "elmo-mini"))

# %% [markdown]
# ### RoBERTa
#
# Recorded runs of RoBERTa-base on EWT, the Broad Twitter Corpus (`ner`) and SST-2. Claims 4 and 5 are the
# drop from layer 4 to layer 12, baselined and conditional. Claims 6 to 8 are the first minus the second.

# %%
say(table([4, 5, 6, 7, 8], "RoBERTa"))

# %% tags=["hide-input"]
figure, axes = subplots(figsize=(6.4, 3.7))
drawn = [key for key in contrasts if key[0] > 3]
for place, (number, name) in enumerate(drawn):
    _, _, kind, expected = claims[number]
    found = contrasts[number, name]
    colour, marker = COLOURS.get(kind, "black"), MARKERS.get(kind, "d")
    span = {"above 0": (0, 1), "below margin": (-1, MARGIN), "within margin": (-MARGIN, MARGIN)}[expected]
    axes.fill_betweenx([place - 0.4, place + 0.4], *span, color=GREY, alpha=0.15, linewidth=0)
    axes.hlines(place, *found.interval(), color=colour)
    axes.plot(found.bits, place, marker, color=colour, markersize=5)
ends = [end for key in drawn for end in contrasts[key].interval()]
axes.set_yticks(range(len(drawn)), [f"{number}. {name}: {verdicts[number, name]}" for number, name in drawn])
axes.set(xlabel="contrast (bits)", xlim=(min(ends) - 0.005, max(ends) + 0.005), ylim=(len(drawn) - 0.5, -0.5))
show(
    figure,
    caption="Recorded runs of RoBERTa-base: the same contrasts, with paired 95% intervals. The shaded strip "
    "of each row is where the claim says that its contrast lies. A square is a baselined drop, a circle a "
    "conditional one, and a diamond the first minus the second.",
    alt="Nine intervals. The seven for syntax lie inside their claims' strips. Those for entities and "
    "sentiment reach outside theirs.",
)

# %% [markdown]
# **What to see.** A claim holds when its whole interval lies in its strip. Claims 4 to 7 have a strip that is
# open at one end, so their intervals need only clear one edge. Claim 8 says that nothing changes, so its
# intervals must fit between two edges. Sentiment's is wider than the strip itself, and could not have fitted
# wherever it lay. It takes more data to show that an effect is absent than that it is there.
#
# ## The answer

# %% tags=["hide-input"]
assert all(verdicts[number, name] == "holds" for number in range(4, 8) for name in claims[number][1])
assert verdicts[8, "ner"] == verdicts[8, "sentiment"] == "unclear"
assert np.ptp(contrasts[8, "sentiment"].interval()) > 2 * MARGIN
say(f"""
**The findings about RoBERTa's syntax carry over.** In the recorded runs of RoBERTa-base, on another corpus
and with other training, part of speech seems to decay with depth, and is kept once the word is given. The
decay is small, at {contrasts[4, "upos"].bits:.3f} bits for `upos` and {contrasts[4, "xpos"].bits:.3f} for
`xpos`.

**That conditioning changes nothing for entities and sentiment is unclear.** For entities it changes the drop
by {contrasts[8, "ner"].bits:.3f} bits, with an interval that crosses our margin. For sentiment, SST-2's
{roberta["sentiment"].provenance["corpus"]["eval"]["sentences"]} evaluation sentences are too few to tell no
change from a small one.

**The findings about ELMo cannot be tested here.** In `elmo-mini` the second layer is about as good as the
first, or better. But a model so small, and so briefly trained, may divide its work in another way.
""")

# %% [markdown]
# ## Do the spacing and the training protocol matter?
#
# What else could explain these verdicts? They might belong to our way of running the experiment. Our setting
# differs from the paper's in two ways that we can switch.
#
# **The training protocol.** We fit each probe to the minimum of one objective, with priors chosen on training
# sentences. The paper ran Adam on raw inputs, with no prior, and stopped when the loss on the **reported**
# split stopped falling. `--protocol paper` does that too, and is the only place where `vinfo` lets the
# reported split choose anything.
#
# **The spacing.** A corpus is a list of words, but a model reads text, so the words must be joined. `natural`
# gives the text as it was written. `detokenised` rebuilds it by the paper's rules. `prefixed` puts a space
# before every word, the first included, which is what RoBERTa's tokenizer does when it is handed a list of
# words with `add_prefix_space=True`.
#
# To tell the two apart, we cross them: each spacing under each protocol.

# %%
crossed = ITEMS["spacing"].run() if recompute else ITEMS["spacing"].recorded()

# %%
show(
    ITEMS["spacing"].lay_out(crossed),
    caption="Recorded runs: RoBERTa-base on EWT at layers 3, 9 and 12, with 95% intervals. Along a row only "
    "the spacing changes, and down a column only the training. The paper's setting is in the lower middle.",
    alt="Six panels of conditional and baselined information. The baselined curve falls most in the two on "
    "the right, where each sentence begins with a space.",
)

# %% [markdown]
# Compare the two rows first, and then the three columns. The rows are hard to tell apart, while the column on
# the right has a much steeper baselined curve. Here are claims 4 to 6 again in each setting, from layer 3 to
# layer 12.

# %% tags=["hide-input"]
settings = {tuple(run.table[["protocol", "spacing"]].iloc[0]): run for run in crossed}
again = pd.DataFrame(
    {
        "baselined drop": {key: drop(run, "upos", "baselined", 3, 12) for key, run in settings.items()},
        "conditional drop": {key: drop(run, "upos", "conditional", 3, 12) for key, run in settings.items()},
        "lessening": {key: lessening(run, "upos", 3, 12) for key, run in settings.items()},
    }
).rename_axis(["training", "spacing"])
again.map(brief)

# %% tags=["hide-input"]
falls = again["baselined drop"].map(lambda contrast: contrast.bits).unstack()
by_training = (falls.loc["default"] - falls.loc["paper"]).abs().max()
by_spacing = falls["prefixed"]["default"] - falls["natural"]["default"]


def first_words(spacing):
    """Their baselined drop, in bits a first word."""
    rows = settings["default", spacing].breakdown.query("by == 'position' and group == 'first'")
    bits = rows.set_index("layer")["baselined"]
    return bits[3] - bits[12]


middle = {spacing: drop(settings["default", spacing], "upos", "baselined", 3, 9) for spacing in falls}
left = {spacing: settings["default", spacing].value("upos", "v_entropy", 9) for spacing in falls}
assert by_training < 0.005 < 0.02 < by_spacing and first_words("prefixed") > 5 * first_words("natural")
assert (
    verdict(middle["prefixed"], "above 0") == "holds" and verdict(middle["natural"], "above 0") == "unclear"
)
assert all(verdict(each, "above 0") == "holds" for each in [*again["baselined drop"], *again["lessening"]])
assert all(verdict(each, "below margin") == "holds" for each in again["conditional drop"])
assert left["detokenised"] < left["natural"]
say(f"""
**The training protocol hardly matters here.** It moves the baselined drop by at most {by_training:.3f} bits.

**The spacing does.** A space before each sentence adds {by_spacing:.3f} bits to that drop, and more than
doubles it. It also makes a decay from layer 3 to layer 9, of {middle["prefixed"].bits:.3f} bits,
that natural text does not have ({middle["natural"].bits:z.3f}). The cost falls on the first word, which loses
{first_words("prefixed"):.2f} bits after a space and {first_words("natural"):.2f} without one. A text seldom
begins with a space, so RoBERTa has probably had little practice at it. That curve measures our preparation of
the text as much as it measures RoBERTa.

The paper's rules give nearly the shape of natural text, at a slightly lower entropy:
{left["detokenised"]:.3f} bits at layer 9, against {left["natural"]:.3f}. A likely reason is that they start
from the corpus's division into words, and so separate some that the writer had run together.

All three claims hold in all six settings.
""")

# %% [markdown]
# ## Every way in which our setting differs
#
# | | the paper and its code | here |
# |---|---|---|
# | tags and relations | OntoNotes, converted from constituency trees | EWT, in Universal Dependencies |
# | training words | 1.1 million | 0.2 million, of web text |
# | entities | OntoNotes | the Broad Twitter Corpus: three kinds of name, in tweets |
# | ELMo | the published 5.5B model | `elmo-mini` |
# | ELMo's state | carried over from batch to batch | one fixed state for every sentence |
# | RoBERTa's input | rebuilt from the words by rule; padding attended to | as written; no padding |
# | sentence means | divided by the padded length | divided by the number of words |
# | probe inputs | raw | standardised |
# | regularisation | early stopping on the reported split | a prior for each source, chosen in training |
# | uncertainty | none reported | 95% intervals, for the draw of the training and the evaluation rows |
#
# `--protocol paper` restores the paper's choice for the text, the probe inputs and the
# regularisation. It does not copy the padding.
#
# **What this does not show.** The intervals are not corrected for there being many of them. So treat a
# verdict whose interval nearly touches its boundary as unclear. And no interval bounds what more training
# words would find, of which the paper had five times as many. `vinfo.learning_curve` shows how an estimate
# changes as they are added.
#
# ## Exercises
#
# :::{exercise}
# :label: replicates-verdicts
# A claim says that nothing changes, with a margin of 0.01 bits. Give the verdict for each of these intervals:
# 0.002 to 0.006; −0.03 to 0.03; 0.02 to 0.05. Which would a test of "does the interval contain zero?" get
# wrong?
# :::
#
# :::{solution} replicates-verdicts
# :class: dropdown
# They are *holds*, *unclear* and *fails*. The first excludes zero, but the change is too small to matter. The
# second contains zero, but also changes of three times the margin. Asking only about zero gets both wrong,
# and rewards a small, noisy experiment.
# :::
#
# :::{exercise}
# :label: replicates-how-many
# An interval runs from −0.02 to 0.02 bits on 900 sentences, and the true contrast is zero. About how many
# sentences would make *holds* likely, if all of the error comes from the evaluation sentences?
# :::
#
# :::{solution} replicates-how-many
# :class: dropdown
# The width falls as $1/\sqrt{n}$. Four times as many would make the interval just as wide as the strip, and
# it would fit only if it were centred exactly. Its centre is noisy too, so aim for half the strip's width:
# sixteen times as many, or about 14,000. Any error from the training sentences would remain, and
# `contrast.standard_errors` says how large each part is.
# :::
#
# :::{exercise}
# :label: replicates-peeking
# Why did we fix layers 4 and 12, and not take the drop from each curve's highest point? Think of a curve that
# is truly flat.
# :::
#
# :::{solution} replicates-peeking
# :class: dropdown
# The highest of twelve noisy points is above the truth on average, so the drop from it is positive even for a
# flat curve. The interval does not know that we chose. Fix a contrast before you see the curve, or choose it
# on other sentences. `results.best_layers` does allow for the choice.
# :::
