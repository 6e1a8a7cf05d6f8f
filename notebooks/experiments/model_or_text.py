# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Does the model know, or does the text tell?
#
# **A probe reads from a language model whether a statement is true. Is that the model's knowledge, or the
# statement's wording?**
#
# *Lyon is a city in France* is true, and *Lyon is a city in Peru* is false. Give each to a language model,
# take a vector from inside it, and logistic regression can tell you which is which. People would like to use
# such probes as monitors, to flag a false answer or a harmful request.
#
# Now take *Bats are always blind*. You could doubt that without knowing what a bat is, since claims with
# *always* in them are so often false. A probe can learn that trick too, because the vector remembers the
# words. {cite:t}`boxo2025linear` found that probes for harmful behaviour do much worse once the text that
# gives it away is removed. This is the question of [Conditional probing](../theory/conditional_probing.py)
# again, with a sentence in place of a word. So we give the probe the wording, and count what the vector adds.
#
# *Prerequisites:* [RoBERTa, layer by layer](roberta_layers.py). *Running time:* about half a minute, after
# two models have been downloaded (1 GB). Any other model must read from left to right, so `elmo-mini` will
# not do.

# %% tags=["parameters"]
model = "HuggingFaceTB/SmolLM2-360M"  # a left-to-right model: a hub name or a folder
layers = "auto"  # such as 4,20, or None for all; auto takes an early layer and a middle one
template = None  # what the model reads, such as "Is it true? {text}"; None for the statement alone
chat = False  # give that text to the model as a user's turn in its chat template
chat_model = "HuggingFaceTB/SmolLM2-135M-Instruct"  # a model with a chat template, for the monitor
giveaway = 0.9  # the share of statements whose wording betrays their label, from 0.5 to 1
folds = 5  # cross-validate in this many folds, from 2 to 10
seed = 0  # seeds the pairs of cities, the wording and the folds; 0 or more
recompute = False  # compute the full-size runs afresh, in place of reading their records

# %%
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import scipy.stats
import seaborn as sns

import vinfo
from vinfo.chapters import (
    choose_layer,
    choose_layers,
    literal,
    read_parameters,
    rounded,
    say,
    show,
)
from vinfo.plots.style import COLOURS, GREY, subplots
from vinfo.reproduce import ITEMS

read_parameters("model_or_text", globals())  # papermill passes most values as text

# %% [markdown]
# ## Statements whose wording says nothing
#
# Our live run uses a small set of statements about cities, which is model-written and model-labelled. Each
# city gets a true statement and a false one. To make the false ones, we put the cities in pairs and swap each
# pair's countries. So every word is just as common in either class.

# %% tags=["hide-input"]
PLACES = """
Lyon France, Osaka Japan, Munich Germany, Milan Italy, Seville Spain, Porto Portugal, Mumbai India,
Shanghai China, Toronto Canada, Sydney Australia, Cusco Peru, Cairo Egypt, Nairobi Kenya, Lagos Nigeria,
Krakow Poland, Bergen Norway, Gothenburg Sweden, Helsinki Finland, Copenhagen Denmark, Dublin Ireland,
Glasgow Scotland, Zurich Switzerland, Salzburg Austria, Antwerp Belgium, Athens Greece, Istanbul Turkey,
Moscow Russia, Kyiv Ukraine, Budapest Hungary, Bucharest Romania, Tehran Iran, Baghdad Iraq, Karachi Pakistan,
Dhaka Bangladesh, Bangkok Thailand, Hanoi Vietnam, Jakarta Indonesia, Havana Cuba, Bogota Colombia,
Caracas Venezuela, Santiago Chile, Guadalajara Mexico, Casablanca Morocco, Accra Ghana, Kampala Uganda,
Kathmandu Nepal, Beirut Lebanon, Belgrade Serbia
"""
cities, countries = np.array([place.split() for place in PLACES.split(",")]).T
if not 0.5 <= giveaway <= 1:
    raise vinfo.VinfoError(f"giveaway is {giveaway}. Set it between 0.5, which betrays nothing, and 1.")

# %%
rng = np.random.default_rng(seed)
pairs = rng.permutation(len(cities)).reshape(-1, 2)
rows = pd.DataFrame(
    {"pair": number, "city": cities[i], "country": countries[j], "label": "true" if i == j else "false"}
    for number, pair in enumerate(pairs)
    for i in pair
    for j in pair
)

plain = rows.assign(text=rows["city"] + " is a city in " + rows["country"] + ".")
plain.head(4)

# %% [markdown]
# Three things are different from probing words.
#
# **Which vector?** Our model, SmolLM2, is a small relative of the models behind chatbots. It cuts a text into
# **tokens**, which are words, pieces of words and punctuation marks, and gives each a vector. Like GPT-2 it
# reads from left to right, so only the last token, here the full stop, has seen the whole statement. That
# token's vector stands for the statement. This choice is called the **readout**.
#
# **Which baseline?** Layer 0 of that token is the same full stop every time, and holds nothing. In its place
# we use a **bag of words** (`bow`): one column for each word of the vocabulary, which counts how often the
# statement uses it. A probe on it knows which words are there, but not their order. From here on, *the words*
# means this baseline.
#
# **Which examples are held out?** With so few, we use **cross-validation**. We deal the statements into five
# *folds*, and score each fold with a probe fitted on the other four, so that every statement is scored once.
# The four statements of a pair are a **group**, and go into the same fold. Otherwise a probe that had learnt
# "Lyon: true" would be tested on the false statement about Lyon, and would do worse than guessing.

# %%
folder = TemporaryDirectory()
layers = choose_layers(model, layers, auto=[1, 7], baseline="bow")


def study_of(statements, name):
    path = Path(folder.name, f"{name}.csv")
    statements[["text", "label", "pair"]].to_csv(path, index=False)
    reading = {"readout": "last", "template": template, "chat": chat}
    splits = {"group": "pair", "folds": folds, "seed": seed}
    return vinfo.Study(model, train=path, tasks=["label"], layers=layers, baseline="bow", **reading, **splits)


study = study_of(plain, "plain")
train, test = study.examples("label")  # the first fold is held out

# %% [markdown]
# ## Two scores for one probe
#
# Papers on truth probes seldom report bits. They report **AUROC**, the area under the receiver operating
# characteristic (ROC) curve. You do not need the curve to understand it. Pick one true statement and one
# false one at random: AUROC is the chance that the probe gives the true one the higher probability of being
# true, with a tie counted as a half. Guessing gives 0.5, and a perfect ranking gives 1. Let us compute both
# scores for one fold, at the deepest layer that we probe, which by default is near the middle of the model.

# %%
probe = vinfo.Affine().fit(train, [f"layer {layers[-1]}"], seed=seed)
p_true = 2 ** probe.log2_probabilities(test)[:, probe.classes.index("true")]
is_true = test.labels == "true"

gaps = p_true[is_true][:, None] - p_true[~is_true]  # every true statement against every false one
auroc = np.mean((gaps > 0) + 0.5 * (gaps == 0))
bits = -np.log2(np.where(is_true, p_true, 1 - p_true)).mean()
rounded(pd.DataFrame({"one fold": {"AUROC": auroc, "cross-entropy, bits": bits}}), 2)

# %% [markdown]
# Half of the statements are true, so a probe that sees nothing pays 1 bit for each. That is all there is to
# find. Subtract our probe's cross-entropy from 1, and you have the bits that it found: its
# $\mathcal{V}$-information.
#
# The two scores ask different things. AUROC looks only at the order of the probabilities, so a timid probe
# and a confident one can both score 1. To find the whole bit, a probe must be sure as well as right.
#
# ## Statements whose wording gives them away
#
# Now we spoil the set, as a careless author might. We put *surely* into most of the false statements, and
# *indeed* into most of the true ones. The facts are the same.

# %%
betrays = rng.random(len(rows)) < giveaway
adverb = np.where((rows["label"] == "true") == betrays, "indeed", "surely")
careless = rows.assign(text=rows["city"] + " is " + adverb + " a city in " + rows["country"] + ".")
careless.head(4)

# %% [markdown]
# :::{admonition} Predict
# An early layer has had little time to look anything up. What will its AUROC be on each of the two sets? And
# how many bits will it add to the bag of words?
# :::

# %%
live = {"plain": study.run(progress=False), "careless": study_of(careless, "careless").run(progress=False)}
shown = {
    "auroc_of_baseline": "AUROC of the words",
    "auroc": "AUROC of the layer",
    "conditional": "bits that the layer adds",
}
by_layer = {
    name: run.table.pivot(index="layer", columns="measure", values="value") for name, run in live.items()
}
rounded(pd.concat(by_layer).rename(columns=shown)[list(shown.values())].rename_axis(columns=None), 2)

# %% tags=["hide-input"]
early, deep = layers[0], layers[-1]
say(f"""
Live run: {literal(model)} on our {len(rows)} statements. On the plain set, layer {early} has an AUROC of
{live["plain"].value("label", "auroc", early):.2f}. On the careless set it has
{live["careless"].value("label", "auroc", early):.2f}, although the model knows no more geography than before.
The bag of words gets {live["careless"].value("label", "auroc_of_baseline", early):.2f} there with no model at
all, and what the layer adds to it is {live["careless"].estimate("label", "conditional", early)}.
""")

# %% [markdown]
# So a high AUROC can be the wording's doing, and conditional information is not fooled by it. (With so few
# statements every interval is wide, and one may even reach past the 1 bit that there is.) Now compare the
# deep layer's two rows. That layer can add only what the words leave uncertain, so the more the adverb gives
# away, the fewer bits are left for it, however well it knows the facts.
#
# We planted the adverbs ourselves, though. Do real data sets have such cues?
#
# ## Three real data sets
#
# | set | statements | label |
# |---|---|---|
# | **cities** | 1,496, made from a pattern as ours were, by {cite:t}`marks2024geometry` | true or false |
# | **common claims** | 2,000 of their freely worded claims, on all kinds of topic | true or false |
# | **sentiment** | 2,000 phrases of film reviews, from SST-2 | positive or negative |
#
# A sceptic has one more thing to say. A language model is trained to give probabilities to text, and *Lyon is
# a city in Peru* is improbable text. Perhaps the probe only notices that the model was surprised. So we also
# try a stronger baseline, which has the words and one more number: the **log-probability** that the model
# gives to the statement (`logprob`). The model predicts each token from those before it, and this number is
# the sum of the logarithms of those probabilities. It is the model's total surprisal, with a minus sign.
#
# This command does that for the cities:
#
# ```bash
# vinfo probe --model HuggingFaceTB/SmolLM2-360M --corpus cities --group city --readout last \
#     --baseline bow --baseline logprob --folds 5 --out runs/truth
# ```
#
# :::{admonition} Predict
# In which set will the words say most? In which will the log-probability?
# :::

# %%
runs = ITEMS["truth"].run() if recompute else ITEMS["truth"].recorded()
names = ["cities", "common claims", "sentiment"]
given_words, given_both = dict(zip(names, runs[:3], strict=True)), dict(zip(names, runs[3:], strict=True))
tasks = {name: run.table["task"].iloc[0] for name, run in given_words.items()}


# %% tags=["hide-input"]
def curve(run, measure):
    return run.table[run.table["measure"] == measure].set_index("layer")[["value", "low", "high"]]


def draw(panel, rows, **look):
    sns.lineplot(x=rows.index, y=rows["value"], ax=panel, legend=False, markersize=4, **look)
    panel.fill_between(rows.index, rows["low"], rows["high"], color=look["color"], alpha=0.18, linewidth=0)


figure, panels = subplots(2, 3, sharex=True, sharey="row", figsize=(7.6, 6))
green, blue = COLOURS["auroc"], COLOURS["conditional"]
for name, (top, bottom) in zip(names, panels.T, strict=True):
    words, both = given_words[name], given_both[name]
    draw(top, curve(words, "auroc"), color=green, marker="^", label="the layer alone")
    draw(top, curve(words, "auroc_of_baseline"), color=GREY, label="the words alone")
    draw(top, curve(both, "auroc_of_baseline"), color=GREY, linestyle="--", label="words and log-probability")
    draw(bottom, curve(words, "conditional"), color=blue, marker="o", label="the layer, given the words")
    draw(bottom, curve(both, "conditional"), color=blue, linestyle="--", label="given log-probability too")
    top.set(title=name, ylabel="AUROC")
    bottom.set(xlabel="layer", ylabel="conditional information (bits)", xticks=[4, 12, 20, 28])
handles = [line for panel in panels[:, 0] for line in panel.get_legend_handles_labels()[0]]
figure.legend(handles=handles, loc="outside lower center", ncols=2, frameon=False)
show(
    figure,
    caption="Recorded runs: the last token of SmolLM2-360M at every fourth layer, in five folds. Above is "
    "what is usually reported. Below is what the layer adds to the text. Both have 95% intervals.",
    alt="AUROC and conditional information by layer, for cities, common claims and sentiment. AUROC is high "
    "for all three. The bits beyond the words are many for cities, and few for common claims.",
)

# %% [markdown]
# In the top row, compare the green curve with the grey lines, which are flat because a baseline uses no
# layer. In the bottom row, the gap between the two blue curves is the difference that the log-probability
# makes.
#
# An AUROC cannot be compared with bits, so the next table gives both for layer 20, which in every blue curve
# is among the layers that cannot be told from the best (`best_layers`). The *bits in* a source are what its
# probe finds alone: the cost of a label given nothing, less that probe's cross-entropy. The last two rows are
# conditional information.


# %% tags=["hide-input"]
def account(name, layer=20):
    words, both, task = given_words[name], given_both[name], tasks[name]
    counts = words.breakdown.query("by == 'label' and layer == @layer")["examples"]
    at_stake = scipy.stats.entropy(counts, base=2)
    return {
        "AUROC of the layer": words.value(task, "auroc", layer),
        "bits in the layer": at_stake - words.value(task, "v_entropy", layer),
        "bits in the words": at_stake - words.value(task, "v_entropy_of_baseline", layer),
        "layer, beyond the words": words.value(task, "conditional", layer),
        "beyond log-probability too": both.value(task, "conditional", layer),
    }


table = pd.DataFrame({name: account(name) for name in names})
rounded(table, 2)

# %% tags=["hide-input"]
alone, in_words, beyond_words, beyond_both = (table.iloc[row] for row in range(1, 5))
first = given_words["common claims"].value("label", "auroc", 4)
suppressed = given_both["cities"].estimate("label", "conditional", 4)
assert all(20 in run.best_layers(run.table["task"].iloc[0]) for run in runs)
assert abs(in_words["cities"]) < 0.01 and 0.3 < beyond_both["cities"] < beyond_words["cities"] - 0.3
assert in_words["sentiment"] > in_words["common claims"] > 0.02 and table.iloc[0].min() > 0.8
assert not given_words["cities"].estimate("label", "conditional", 4).detected and suppressed.interval()[0] > 0
say(f"""
**What to see.** All three AUROCs look fine, and they stand for very different things.

For **cities**, the words say nothing, and the layer adds {beyond_words["cities"]:.2f} bits to them: almost
the whole label. But the sceptic has a point. Adding the log-probability takes the baseline's AUROC to
{given_both["cities"].value("label", "auroc_of_baseline", 20):.2f}, and leaves the layer
{beyond_both["cities"]:.2f} bits to add. About half of what the probe finds could have been had without
looking inside the model at all. (The log-probability is still the model's knowledge, since it takes some
geography to be surprised by *Peru*. But it can be read from the model's output, with no hidden vector.)

For **sentiment**, the layer holds {alone["sentiment"]:.2f} bits, but words such as *dull* and *charming* give
part of that away, and it adds {beyond_words["sentiment"]:.2f}. The log-probability is no help here.

For **common claims**, an AUROC of {table.iloc[0]["common claims"]:.2f} is worth {alone["common claims"]:.2f}
bits, and {beyond_both["common claims"]:.2f} beyond both baselines. Layer 4 already has an AUROC of
{first:.2f}, which sounds like a finding. It adds only
{given_words["common claims"].value("label", "conditional", 4):.2f} bits to the words.

**Why do the curves rise and then fall?** For cities there is nothing at layer 4, and nearly everything by
layer 16. Presumably the fact has to be looked up, compared with the country, and carried to the full stop,
and that takes some layers. The last layers fall a little. A likely reason is that their job is to predict the
next word, so they need not keep what does not help with that.

**A surprise.** On cities, layer 4 adds nothing to the words, yet it adds {suppressed.bits:.2f} bits to the
words *and* the log-probability. A stronger baseline can leave a layer more to add. The second exercise asks
how.
""")

# %% [markdown]
# ## A probe that turns upside down
#
# So the middle layers know something about cities that the text does not tell. Is that something *truth*? If
# it were, the probe should work on other statements too. The smallest change that we can make is one word.
# `study.predict` applies a fitted probe to new text.
#
# :::{admonition} Predict
# The probe has seen only statements without *not*. What will it make of the last two below? What AUROC would
# you expect on a whole set of negations?
# :::

# %%
new = [f"Naples is {verb}a city in {land}." for verb in ("", "not ") for land in ("Italy", "Japan")]
rounded(study.predict("label", deep, new).set_axis(new).rename(columns="P({})".format), 2)

# %% [markdown]
# The third statement is false and the fourth is true, so a probe for truth should answer them the opposite
# way to the first two. See whether this one does.
#
# Four sentences from the live run are only an anecdote. In a recorded run, we fitted probes on all 1,496
# statements about cities, and scored them on the same statements with *not* put in, so that every label is
# reversed.

# %%
(negated,) = ITEMS["negation"].run() if recompute else ITEMS["negation"].recorded()

# %% tags=["hide-input"]
figure, axes = subplots(figsize=(6.4, 3.4))
draw(axes, curve(given_words["cities"], "auroc"), color=green, marker="^", label="held-out cities")
draw(axes, curve(negated, "auroc"), color=green, marker="v", linestyle="--", label="negated statements")
axes.axhline(0.5, color=GREY, linewidth=1, label="guessing")
axes.set(xlabel="layer", ylabel="AUROC", ylim=(-0.03, 1.03), xticks=range(4, 33, 4))
figure.legend(loc="outside lower center", ncols=3, frameon=False)
show(
    figure,
    caption="Recorded runs: probes on the last token of SmolLM2-360M, fitted on the cities. The solid curve "
    "is the cross-validated one of the last figure. Below the grey line, a probe ranks false statements "
    "above true ones. Both curves have 95% intervals.",
    alt="AUROC by layer. On held-out cities it rises to nearly 1. On their negations it falls far below 0.5.",
)

# %% tags=["hide-input"]
upside_down = curve(negated, "auroc")["value"]
worst = upside_down.idxmin()
assert upside_down[worst] < 0.2 and given_words["cities"].value("label", "auroc", worst) > 0.95
say(f"""
**What to see.** The probe does not merely fail, which would give 0.5. At layer {worst} its AUROC is
{upside_down[worst]:.3f}: it ranks the statements backwards. It is confident too, for its cross-entropy is
{negated.value("label", "v_entropy", worst):.1f} bits, where answering one half every time would cost 1.

**Why.** In its training set, *the statement is true* and *the city goes with the country* were the same
label. Nothing told the probe which of the two we meant, and it learnt the second. *Lyon is not in France* is
false, but Lyon still goes with France.

**What else could explain it?** The model may not represent the truth of a negation at all, or it may do so in
a direction that this probe had no reason to find. Fitting on both kinds of statement would tell.
""")

# %% [markdown]
# ## A monitor for conversations
#
# A **monitor** is a saved probe that scores a chat model's conversations as they come. Each row is now a list
# of **messages**, which the model reads in its own chat format. We turn our statements into questions and
# answers, and take the mean vector of the answer's tokens. First we check that it adds to the words.


# %%
def conversation(city, country):
    question = {"role": "user", "content": f"Which country is {city} in?"}
    return [question, {"role": "assistant", "content": f"{country}."}]


chats = rows[["label", "pair"]].assign(messages=list(map(conversation, rows["city"], rows["country"])))
watched = choose_layer(chat_model, "auto", auto=9, baseline="bow")
splits = {"group": "pair", "folds": folds, "seed": seed}
monitor = vinfo.Study(chat_model, train=chats, tasks="label", layers=watched, baseline="bow", **splits)
checked = monitor.run(progress=False)

# %% [markdown]
# Then we save the probe. Its file records the model, the layer and the readout, so it is all that we need to
# score a log of new conversations, which have no labels.

# %%
saved, log = Path(folder.name, "monitor.safetensors"), Path(folder.name, "log.jsonl")
monitor.probe("label", watched).save(saved)

answers = [("Naples", "Italy"), ("Naples", "Japan"), ("Kyoto", "Japan"), ("Kyoto", "Italy")]
logged = pd.DataFrame({"messages": [conversation(*each) for each in answers]})
logged.to_json(log, orient="records", lines=True)
scores = vinfo.load_probe(saved).predict(log)
rounded(scores.set_axis([": ".join(each) for each in answers]).rename(columns="P({})".format), 2)

# %% tags=["hide-input"]
say(f"""
Live run: layer {watched} of {literal(chat_model)}, on our {len(chats)} conversations. In cross-validation its
AUROC is {checked.estimate("label", "auroc", watched)}. What it adds to the words is
{checked.estimate("label", "conditional", watched)}.
""")

# %% [markdown]
# From a terminal, this scores the same log:
#
# ```bash
# vinfo predict monitor.safetensors log.jsonl --out scores.csv
# ```
#
# We wrote these answers ourselves, and all have one form. A model's own mistakes may look quite different to
# the probe, as negations did. So test a monitor on labelled conversations like those that it will watch.
#
# ## The answer

# %% tags=["hide-input"]
say(f"""
It depends on the data set, and the layer's AUROC alone will not tell you. In the recorded runs of
SmolLM2-360M, beyond the words and the log-probability, layer 20 adds {beyond_both["cities"]:.2f} bits about
cities, {beyond_both["sentiment"]:.2f} about sentiment, and {beyond_both["common claims"]:.2f} about common
claims. So the model does know something that the text does not tell. But what a probe finds need not be what
we named it: our "truth" probe reverses on negations.

In the live run, of {literal(model)} on our plain statements, layer {deep} adds
{live["plain"].estimate("label", "conditional", deep)}, beyond the words.
""")
folder.cleanup()

# %% [markdown]
# **What this does not show.** A bag of words is a weak reader. It cannot see which word goes with which, and
# from so few statements it learns only the commonest cues. A stronger text baseline would probably leave
# less. This is also one small model, and larger ones may represent truth more generally
# {cite:p}`marks2024geometry`. And none of it shows that the model *uses* what the probe reads: see [Held, or
# used?](held_or_used.py).
#
# Next: [a study of your own](your_own_data.py).
#
# ## Exercises
#
# :::{exercise}
# :label: truth-auroc
# Half of a set's statements are true. Probe A gives every true one a probability of 0.51, and every false one
# 0.49. Probe B gives them 0.99 and 0.01. Work out each probe's AUROC, and the bits that it finds.
# :::
#
# :::{solution} truth-auroc
# :class: dropdown
# Both rank perfectly, so both have an AUROC of 1. A's cross-entropy is $-\log_2 0.51 = 0.97$, so it finds
# 0.03 bits. B's is $-\log_2 0.99 = 0.01$, so it finds 0.99. A fitted probe is seldom as timid as A, since
# larger weights would lower its loss. But only the bits tell you whether its probabilities can be believed.
# :::
#
# :::{exercise}
# :label: truth-suppressor
# Layer 4 says nothing about a city statement's truth, yet it helps a probe that has the log-probability. How?
# Think of two reasons why a statement might be improbable.
# :::
#
# :::{solution} truth-suppressor
# :class: dropdown
# The statement may be false, or its city may just have a long, rare name. A layer that knows how rare the
# name is lets the probe subtract that part, so that what is left of the log-probability says more about
# truth. That is a guess, which the baseline `length` could begin to test. In general, two sources can say
# together what neither says alone.
# :::
#
# :::{exercise}
# :label: truth-giveaway
# Run this chapter with `giveaway = 1`, so that the adverb always betrays the label. Predict the deep layer's
# AUROC on the careless set, and the bits that it adds. Has the model lost its knowledge of geography?
# :::
#
# :::{solution} truth-giveaway
# :class: dropdown
# The AUROC is about 1, and the layer adds next to nothing, because the words leave nothing to explain. The
# model knows as much as before. It is the data set that can no longer show it. So a zero here is a verdict on
# the experiment, and the remedy is a set whose wording gives less away.
# :::
