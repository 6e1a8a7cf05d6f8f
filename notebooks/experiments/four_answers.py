# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Four answers to the probing debate
#
# **A probe tags words well. Does the credit go to the representation, or to the probe?**
#
# Here is a tagger that needs no language model. Look each word up in the training set, and answer with the
# tag that it most often had there: *the* is a determiner, *tour* is a noun. It is right about four times in
# five, and all that it knows came from our labels. A probe on a model's vectors can do just the same, so long
# as the vectors tell it which word it is looking at. So what does a high score say about the model?
#
# The field has given four answers: report **accuracy** anyway, or **selectivity**, or a **codelength**, or
# **conditional information**. They are usually argued for in separate papers, on separate models. We compute
# all four on the same vectors with the same probes, and look at where they disagree.
#
# *Prerequisites:* [RoBERTa, layer by layer](roberta_layers.py), [Paying as you
# go](../codelength/paying_as_you_go.py) and, for the last section, [The Occam
# factor](../codelength/occam_factor.py). *Running time:* about half a minute.

# %% tags=["parameters"]
model = "FacebookAI/roberta-base"  # a hub name, a folder, or elmo-mini
corpus = "sample"  # sample or ewt
layer = "auto"  # the layer to probe, from 0 to the model's last; auto is the middle one
max_sentences = 100  # use only this many sentences of each split, from 20 to 1,000
probes = ["affine"]  # affine, MLP or [affine, MLP]
choose_priors = False  # let each affine probe choose its priors, which is better and slower
blocks = 5  # the online code's blocks, from 2 to 11; with 11, each doubles what has been sent
steps = 100  # training steps of the variational code; 1 or more
interval = "evaluation"  # or full, which fits each probe five more times to cover the error of fitting
seed = 0  # seeds the control task, the untrained weights, the probes and the code's order; 0 or more
recompute = False  # compute the larger run afresh, in place of reading its record

# %% tags=["experiment"]
import numpy as np
import pandas as pd
import seaborn as sns
import torch
import torch.nn.functional as F
from scipy.special import expit, log_expit, logsumexp
from scipy.stats import norm

import vinfo
from vinfo.chapters import choose_layer, literal, read_parameters, rounded, say, show
from vinfo.measures.heldout import fit_probes, refit_for
from vinfo.plots.style import COLOURS, GREY, subplots
from vinfo.reproduce import EXPERIMENTS

read_parameters("four_answers", globals())  # papermill passes most values as text

# %% [markdown]
# ## Four representations
#
# To test a measure, give it cases in which we already know what is going on.
#
# | representation | what it is | what it knows |
# |---|---|---|
# | **word** | the word's identity, one-hot | which word this is, and nothing else |
# | **untrained** | a layer with random weights | the word's pieces, blurred with position and neighbours |
# | **trained** | the same layer of the real model | whatever training put there |
# | **trained + word** | those two, side by side | all that the layer knows, and the word for certain |
#
# The probes are logistic regression, which we call *affine*, and a multi-layer perceptron (MLP) with 64
# hidden units that stops early on held-out training sentences. To be quick, the live run uses only the first,
# at fixed priors. The recorded run uses both.

# %% tags=["experiment"]
layer = choose_layer(model, layer, auto=6, baseline="untrained")
settings = {"max_sentences": max_sentences, "seed": seed}
study = vinfo.Study(model, corpus, ["upos"], layers=layer, baseline="untrained", **settings)
train, test = study.examples("upos")
representations = {
    "word": ["word"],
    "untrained": ["baseline"],
    "trained": [f"layer {layer}"],
    "trained + word": ["word", f"layer {layer}"],
}
priors = "auto" if choose_priors else {"word": 0.1, "baseline": 30, f"layer {layer}": 30}
families = {"affine": vinfo.Affine(priors), "MLP": vinfo.MLP(hidden=(64,))}
found = {}  # every result of the live run, by (measure, representation, probe)

# %% tags=["experiment", "hide-input"]
if not probes or set(probes) - set(families):
    raise vinfo.VinfoError(f"probes is {probes}. Set it to affine, MLP or [affine, MLP].")
if not 2 <= blocks <= 11 or steps < 1 or max_sentences is not None and max_sentences < 20:
    raise vinfo.VinfoError("Set blocks from 2 to 11, steps to 1 or more, and max_sentences to 20 or more.")
classes = sorted({*train.classes, *test.classes})
train, test = train.with_classes(classes), test.with_classes(classes)
found |= {("count", "words", "training"): float(len(train)), ("count", "words", "test"): float(len(test))}


# %% [markdown]
# ## The four measures, by hand
#
# ### Accuracy
#
# The first answer is that there is no problem. A probe can find only what is there, so use the strongest that
# you can and report how well it does on held-out words. {cite:t}`pimentel2020` argue for this in terms of
# mutual information. We keep each probe's cross-entropy too, since the fourth answer will need it. Both are
# means over the held-out words: of whether the `best` guess is right, and of the `surprisals`. `fit_probes`
# also makes the refits that an interval needs.


# %% tags=["experiment"]
def score(seen, unseen, given, probe):
    """Fit one probe, and return its accuracy and its cross-entropy on `unseen`."""
    fitted = fit_probes(families[probe], seen, given, seed=seed, refit=refit_for(interval), rows="training")
    said = fitted.predict(unseen)
    return said.mean(said.best == unseen.y, unseen.groups), said.mean(said.surprisals, unseen.groups)


runs = [(name, probe) for name in representations for probe in probes]
for name, probe in runs:
    accuracy, entropy = score(train, test, representations[name], probe)
    found["accuracy", name, probe], found["entropy", name, probe] = accuracy, entropy

# %% [markdown]
# ### Selectivity
#
# {cite:t}`hewitt2019` measure how much the probe could have done alone. Their **control task** gives each
# word type one label at random, so that *the* might always be a verb. No model has learned those labels, and
# a probe can get them right only by memorising words. **Selectivity** is the accuracy on the real task less
# the accuracy on the control task.

# %% tags=["experiment"]
control_train, control_test = vinfo.control_task(train, test, types="word", seed=seed)
for name, probe in runs:
    by_rote, _ = score(control_train, control_test, representations[name], probe)
    found["control accuracy", name, probe] = by_rote
    found["selectivity", name, probe] = found["accuracy", name, probe] - by_rote

# %% [markdown]
# ### Codelength
#
# {cite:t}`voita2020` charge for the effort of learning, by the principle of **minimum description length
# (MDL)**. The **online code** sends the training labels in blocks, each with the help of a probe fitted to
# the blocks before it. If the representation makes the tags easy, a few examples are enough, and the message
# is short. We send the control task's labels as well, for a test that comes later.

# %% tags=["experiment"]
tasks = {"": train, "control ": control_train}
schedule = np.geomspace(0.001, 1, blocks)
for name, probe in runs:
    for task, examples in tasks.items():
        code = vinfo.online_code(
            examples, representations[name], family=families[probe], schedule=schedule, seed=seed
        )
        found[f"{task}online code", name, probe] = code.total_bits / len(train)
        found[f"{task}online code", "nothing", "label-only"] = code.label_only_bits / len(train)

# %% [markdown]
# ### Conditional information
#
# {cite:t}`hewitt2021` do not try to stop the probe from memorising words. They hand it the word, and count
# only what the representation $\phi$ adds:
# $H_\mathcal{V}(Y \mid \text{word}) - H_\mathcal{V}(Y \mid \text{word}, \phi)$. A second copy of the word
# adds nothing. So **word** scores zero by definition, and **trained + word** scores the same as **trained**.

# %% tags=["experiment"]
for probe in probes:
    given_word = found["entropy", "word", probe]
    _, with_untrained = score(train, test, ["word", "baseline"], probe)
    with_word = {"word": given_word, "untrained": with_untrained}
    for name in representations:
        both = with_word.get(name, found["entropy", "trained + word", probe])
        found["conditional", name, probe] = given_word - both


# %% [markdown]
# ## Where they disagree
#
# Here are the live run's four answers. The online code is in bits a training word, so for it lower is better.


# %% tags=["hide-input"]
def value(run, *key):
    return getattr(run[key], "bits", run[key])


measures = ["accuracy", "selectivity", "online code", "conditional"]
say(f"Live run: layer {layer} of {literal(model)} on {len(train):,} training words of {literal(corpus)}.")
rounded(pd.DataFrame({m: {run: value(found, m, *run) for run in runs} for m in measures}), 2)

# %% [markdown]
# For conclusions we ran the same cells on 1,000 sentences of each split of the English Web Treebank (EWT),
# with both probes, and with chosen priors.
#
# :::{admonition} Predict
# **Trained + word** knows all that **trained** does, and more. Could any of the four measures rank it lower?
# :::

# %%
experiment = EXPERIMENTS["four_answers"]
full = (experiment.run() if recompute else experiment.recorded()).found

# %% tags=["hide-input"]
axes_of = {
    "accuracy": ("accuracy", "accuracy"),
    "selectivity": ("selectivity", "selectivity"),
    "online code": ("online", "online code (bits a word; lower is better)"),
    "conditional": ("conditional", "information given the word (bits)"),
}
figure, panels = subplots(2, 2, sharey=True, figsize=(7.6, 5))
for panel, (measure, (colour, label)) in zip(panels.flat, axes_of.items(), strict=True):
    for probe, shift, marker in [("affine", -0.13, "o"), ("MLP", 0.13, "X")]:
        places, results = np.arange(4) + shift, [full[measure, name, probe] for name in representations]
        points = [value(full, measure, name, probe) for name in representations]
        sns.scatterplot(x=points, y=places, marker=marker, color=COLOURS[colour], s=60, ax=panel)
        for place, each in zip(places, results, strict=True):
            if isinstance(each, vinfo.Estimate):
                panel.plot(each.interval(), [place, place], color=COLOURS[colour])
    panel.set(xlabel=label, yticks=range(4), yticklabels=list(representations), ylim=(3.5, -0.5))
keys = [panel.scatter([], [], marker=marker, color=GREY) for marker in "oX"]
figure.legend(keys, ["affine probe", "MLP"], loc="outside lower center", ncols=2, frameon=False)
show(
    figure,
    caption="Recorded run: part of speech on EWT, with layer 6 of RoBERTa-base. Lines are 95% intervals, "
    "where they are wider than the marks. A codelength has none.",
    alt="Four panels. All four measures put the trained layer above the word and the untrained layer. Only "
    "selectivity falls when the word is added to the trained layer.",
)


# %% tags=["hide-input"]
def of(measure, name, probe="affine"):
    return value(full, measure, name, probe)


assert of("selectivity", "trained + word") < of("selectivity", "trained") / 2
assert of("accuracy", "trained + word") > of("accuracy", "trained")
assert of("online code", "trained + word") < of("online code", "trained")
assert abs(of("conditional", "untrained")) < 0.01 and of("conditional", "untrained", "MLP") < -0.2
assert of("selectivity", "trained", "MLP") < of("selectivity", "trained")
say(f"""
**What to see.** All four agree on the main point: the trained layer is far ahead of the word and of the
untrained layer. They part in three places.

**On what counts as nothing.** The word alone is right {of("accuracy", "word"):.0%} of the time, and the
untrained layer {of("accuracy", "untrained"):.0%}. Accuracy and codelength give them credit for that.
Selectivity and conditional information give both about zero, with the affine probe.

**On adding the word.** It makes the trained layer a little more accurate, and its code a little shorter. But
the affine probe's selectivity *falls*, from {of("selectivity", "trained"):.2f} to
{of("selectivity", "trained + word"):.2f}. Nothing was taken away. The probe can now memorise the control
task, and selectivity counts that against the representation. So it rewards a layer for forgetting which word
it is, just where baselined probing punishes it. Conditional information does neither.

**On the probe.** On the trained layer, the MLP is as accurate as the affine probe, but less selective, at
{of("selectivity", "trained", "MLP"):.2f}. And conditional information has a failure of its own. Given the
word, the MLP finds {of("conditional", "untrained", "MLP"):.2f} bits in the untrained layer. In theory that
cannot be negative, since the MLP could ignore the layer. In practice it has no prior with which to switch a
source off, and it overfits. A clearly negative value tells you about the fitting, and not about the model.
""")

# %% [markdown]
# ## Does the online code need a control task?
#
# An attraction of MDL probing is that it seems to need no control. The argument, which [the essay behind
# these chapters](../../book/reference/essay_map.md) makes, is that a probe which merely memorises must pay
# for each word as it first meets it, so that its code is long. We can test that, since we also sent the
# control task's labels, where there is nothing to do *but* memorise.

# %% tags=["hide-input"]
codes = {
    heading: {name: of(f"{task}online code", name) for name in representations}
    | {"no features": of(f"{task}online code", "nothing", "label-only")}
    for task, heading in {"": "real tags", "control ": "control task"}.items()
}
codes = pd.DataFrame(codes).rename_axis("recorded run: affine probe, bits a word")
rounded(codes, 2)

# %% tags=["hide-input"]
real, control = codes["real tags"], codes["control task"]
assert control["word"] < control["no features"] / 3 and abs(real["word"] - control["word"]) < 0.1
assert real["trained"] < real["word"] / 3
say(f"""
The argument is half right. Memorising does cost: the word's code is {real["word"] / real["trained"]:.1f}
times as long as the trained layer's, and we needed no control task to see that.

But a short code is no proof of structure. Given only the word, **random labels** compress from
{control["no features"]:.2f} bits to {control["word"]:.2f}, just as the real tags do. Common words come round
so often that learning them by heart soon pays. So the online code needs no control *task*, but it does need
something to be compared with, and the word's own code is the natural choice.
""")


# %% [markdown]
# ## Model bits and data bits: the variational code
#
# The online code never sends a probe, so it cannot say directly how large a probe the labels need. Voita and
# Titov's second code does send one, and then sends the labels with its help.
#
# Sending each weight as a 32-bit number would be a great waste, since most weights could be quite different
# and do no harm. So Alice, the sender, picks a *distribution* $q$ over the weights $\theta$, and is content
# for Bob to get any draw from it. If they share a prior $p(\theta)$, that costs the Kullback–Leibler (KL)
# divergence of $q$ from the prior. A weight whose $q$ is just the prior is free, and one that must be exact
# is dear. The whole message is the **variational code**:
#
# $$\begin{aligned}
# L(q) = {}
#   & \underbrace{\mathbb{E}_q \log_2 \frac{q(\theta)}{p(\theta)}}_{\text{model bits: the KL divergence}} \\
# & + \underbrace{\mathbb{E}_q \left[ -\log_2 p(y \mid x, \theta) \right]}_{\text{data bits}} .
# \end{aligned}$$
#
# Why only the divergence? Sending a draw costs $-\log_2 p(\theta)$. But Alice was free to choose among the
# draws, and can use that choice to carry $-\log_2 q(\theta)$ bits of some other message. This is known as the
# *bits-back* argument. Like Voita and Titov we only compute the length, and write no file.
#
# Our $q$ gives each weight its own Gaussian, with a mean and a spread. The prior is a Gaussian too, whose
# width each unit may choose, at a price. (Voita and Titov's version also prunes the probe. So our lengths are
# not comparable with theirs.) Each of the two terms is a short function.


# %% tags=["experiment"]
def data_bits(layers, x, y):
    """The labels' surprisals, with a fresh draw of the weights for every example."""
    for depth, (mean, log_spread) in enumerate(layers):
        x = F.pad((x.relu() if depth else x) / x.shape[1] ** 0.5, (0, 1), value=1)  # The 1 is for the bias.
        # A sum of Gaussian weights is Gaussian, so we can draw the sums in place of the weights.
        centre, variance = x @ mean, x.square() @ (2 * log_spread).exp()
        x = centre + variance.sqrt() * torch.randn_like(centre)
    return F.cross_entropy(F.pad(x, (1, 0)), y, reduction="none") / np.log(2)  # The first logit is 0.


def model_bits(layers, deviation):
    """KL(q || prior). With no `deviation`, each unit gets the best of 256 priors, and pays 8 bits for it."""
    total = 0
    for mean, log_spread in layers:
        square = mean.square() + (2 * log_spread).exp()
        if deviation is None:
            log_prior = (4 * square.detach().mean(0).log()).round().clamp(-160, 95) / 8
            total += 8 * len(log_prior)
        else:
            log_prior = torch.tensor(float(deviation)).log()
        total += (square / (2 * log_prior).exp() / 2 - 0.5 + log_prior - log_spread).sum() / np.log(2)
    return total


# %% [markdown]
# Training is gradient descent on the length of the message. Any $q$ gives a valid code, so stopping too soon
# can only make it longer.


# %% tags=["experiment"]
def variational_code(x, y, widths, steps, deviation=None, draws=5):
    """Model bits and data bits for a probe whose layers have these widths, after shortening their sum."""
    torch.manual_seed(seed)
    shapes = [(inputs + 1, outputs) for inputs, outputs in zip([x.shape[1], *widths], widths, strict=False)]
    layers = [(0.5 * torch.randn(shape), torch.full(shape, -0.7)) for shape in shapes]
    optimiser = torch.optim.Adam([part.requires_grad_() for each in layers for part in each], fused=True)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = 0.1 * (1 - step / steps)
        rows = torch.randint(len(y), (256,))
        optimiser.zero_grad()
        (model_bits(layers, deviation) / len(y) + data_bits(layers, x[rows], y[rows]).mean()).backward()
        optimiser.step()
    with torch.no_grad():
        each_draw = data_bits(layers, x.repeat(draws, 1), y.repeat(draws)).view(draws, -1).sum(1)
        error = each_draw.std() / draws**0.5
        return model_bits(layers, deviation).item(), each_draw.mean().item(), error.item()


# %% [markdown]
# ### A check: it is never shorter than the evidence
#
# :::{prf:proposition} The variational code bounds the evidence
# :nonumber:
#
# Under one prior, and for every $q$, $L(q) \ge -\log_2 p(y \mid x)$. They are equal only if $q$ is the
# posterior.
# :::
#
# :::{prf:proof}
# By Bayes' rule, $p(\theta)\, p(y \mid x, \theta) = p(y \mid x)\, p(\theta \mid x, y)$. Put that into $L(q)$:
#
# $$\begin{aligned}
# L(q) = {} & -\log_2 p(y \mid x) \\
# & + \mathbb{E}_q \log_2 \frac{q(\theta)}{p(\theta \mid x, y)} .
# \end{aligned}$$
#
# The last term is the KL divergence of $q$ from the posterior. It is never negative, and is zero only when
# the two are the same.
# :::
#
# That gives us a test of our code, which a lost factor of two would fail. Take an affine probe with one
# weight and one bias, and fix the prior's standard deviation at 3. With two parameters we can integrate the
# evidence on a grid. We also compute Laplace's approximation, which is what `vinfo.evidence` uses.


# %%
def evidence(x, y, deviation):
    """The evidence in bits: by integration, and by Laplace's approximation at the highest point."""
    axis, inputs = np.linspace(-5, 5, 301) * deviation, np.column_stack([x, np.ones(len(x))])

    def log_joint(points):
        fit = log_expit(points @ inputs.T * np.where(y, 1, -1)).sum(-1)
        return fit + norm.logpdf(points, scale=deviation).sum(-1)

    integral = logsumexp(log_joint(np.stack(np.meshgrid(axis, axis), -1))) + 2 * np.log(axis[1] - axis[0])
    peak = np.zeros(2)
    for _ in range(30):  # Newton's method
        p = expit(inputs @ peak)
        hessian = (inputs.T * p * (1 - p)) @ inputs + np.eye(2) / deviation**2
        peak -= np.linalg.solve(hessian, inputs.T @ (p - y) + peak / deviation**2)
    laplace = log_joint(peak) + np.log(2 * np.pi) - np.linalg.slogdet(hessian)[1] / 2
    return -integral / np.log(2), -laplace / np.log(2)


# %%
rng = np.random.default_rng(0)
z = rng.normal(size=40)
labels = (rng.random(40) < expit(z)).astype(int)
problems = {"3 labels": ([-6, 1, 4], [0, 1, 1]), "40 labels": (z, labels), "40, shifted": (z + 2, labels)}

rows = {}
for name, (inputs, y) in problems.items():
    column = torch.tensor(inputs, dtype=torch.float32)[:, None]
    for_model, for_data, error = variational_code(
        column, torch.tensor(y), [1], 300, deviation=3, draws=20_000
    )
    exact, laplace = evidence(inputs, y, deviation=3)
    assert for_model + for_data > exact - 4 * error  # The data bits are an average over random draws.
    rows[name] = [exact, for_model + for_data - exact, error, laplace - exact]
check = pd.DataFrame(
    rows, ["integral, bits", "variational, excess", "its standard error", "Laplace, excess"]
).T
rounded(check, 2)

# %% tags=["hide-input"]
excess = check["variational, excess"]
assert check["Laplace, excess"]["3 labels"] < -0.05 and excess["40, shifted"] > excess["40 labels"] + 0.3
say(f"""
The variational code is never the shorter, beyond the error of its random draws. How much longer it is depends
on how well $q$ can imitate the posterior. With centred inputs the excess is {excess["40 labels"]:z.2f} bits.
Shift the inputs, and a larger weight can be made up for by a smaller bias. The posterior is then a slanted
ridge, which independent Gaussians cannot follow, and the excess is {excess["40, shifted"]:.2f} bits.

Laplace's approximation is close, but it is no such bound. We picked the first problem to show that: there it
claims a message {-check["Laplace, excess"]["3 labels"]:.2f} bits *shorter* than the evidence.
""")

# %% [markdown]
# ### An MLP's message
#
# An MLP has some 50,000 weights, so no grid will give its evidence. But the variational code still works.
#
# :::{admonition} Predict
# We send the real tags and the control task's, given the trained layer. The control's message will be longer.
# Will the extra bits be model bits, or data bits?
# :::

# %% tags=["experiment"]
for name in ("untrained", "trained"):
    x = torch.tensor(np.asarray(train.sources[representations[name][0]]), dtype=torch.float32)
    x = (x - x.mean(0)) / x.std(0).clamp(min=1e-6)
    for task, examples in tasks.items():
        for_model, for_data, _ = variational_code(x, torch.tensor(examples.y), [64, len(classes) - 1], steps)
        found[f"{task}model bits", name, "MLP"] = for_model / len(train)
        found[f"{task}data bits", name, "MLP"] = for_data / len(train)


# %% tags=["hide-input"]
def parts(run):
    rows = {
        (name, heading): {part: run[task + part, name, "MLP"] for part in ("model bits", "data bits")}
        for name in ("trained", "untrained")
        for task, heading in {"": "real tags", "control ": "control task"}.items()
    }
    return pd.DataFrame(rows).T


message = parts(full)
rounded(pd.concat({"live run": parts(found), "recorded run": message}, axis=1), 2)

# %% tags=["hide-input"]
extra = message.loc["trained", "control task"] - message.loc["trained", "real tags"]
total = message.loc["trained", "real tags"].sum()
assert extra["data bits"] > extra["model bits"] > 0.1 and total > of("online code", "trained", "MLP")
say(f"""
The table is in bits a training word. In the recorded run, the trained layer's tags need a probe worth
{message.loc["trained", "real tags"]["model bits"]:.2f} bits a word, which then leaves little to send. The
control task costs more of both: {extra["model bits"]:.2f} more for the probe, and {extra["data bits"]:.2f}
more for the labels. Training minimises the sum, so it memorises a word only if that word is common enough to
repay the weights.

For the real tags the whole message is {total:.2f} bits a word, where the MLP's online code was
{of("online code", "trained", "MLP"):.2f}. Independent Gaussians are a crude $q$, and we stopped after
{experiment.parameters["steps"]:,} steps. So trust the comparisons more than the split itself.
""")

# %% [markdown]
# ## The answer
#
# The four measures do not compete to answer one question. Each answers its own.
#
# | measure | its question | it misleads when |
# |---|---|---|
# | accuracy | Can the label be read? | the word alone gives it away |
# | selectivity | Is it easier to read than arbitrary labels? | layers differ in how well they keep the word |
# | codelength | How few examples does it take to learn? | it is read with nothing to compare it with |
# | conditional information | What is there beyond the word? | the wider probe overfits |
#
# So if you want to know what to credit to the representation, say what you would not credit it for, and hand
# that to the probe.
#
# **What this does not show.** This is one task, one layer and one control task, with some 20,000 training
# words. With ten times as many, fewer test words would be new, and the word would do better on every count.
# The MLP is small and was not tuned. And none of the four shows that the model uses the tags: that is the
# question of [Held, or used?](held_or_used.py)
#
# ## Exercises
#
# :::{exercise}
# :label: four-ceiling
# Given the word, the probe gets about 80% of the control task's labels right, although each word has only one
# label. What are the other 20%? Why is the word's selectivity then slightly *negative*?
# :::
#
# :::{solution} four-ceiling
# :class: dropdown
# They are words that training never saw, whose labels can only be guessed. On the words that it has seen, the
# control task is perfectly predictable, and real tags are not, since *book* has two. So the real task is the
# harder one for a probe that sees only the word.
# :::
#
# :::{exercise}
# :label: four-oracle
# A representation is the true tag, one-hot, and nothing else. Another is the true tag and the word. Say
# roughly what each of the four measures gives to each.
# :::
#
# :::{solution} four-oracle
# :class: dropdown
# Both have an accuracy of 1 and a code near zero. Both add all that the word leaves open, so their
# conditional information is the same. But the first is very selective, since a tag says little about a word's
# random label, and the second only about 0.2. Selectivity alone tells them apart, by something that has
# nothing to do with part of speech.
# :::
#
# :::{exercise}
# :label: four-prior
# In the variational code, let $q$ be the prior itself. What are the model bits? Why is the message still a
# bad one? What goes wrong at the other extreme, where $q$ is a single point?
# :::
#
# :::{solution} four-prior
# :class: dropdown
# The model bits are zero. But Bob gets a random probe, so the data bits are at least those of guessing. As
# $q$ narrows to a point, the data bits become those of one fitted probe, and the KL divergence grows without
# limit: exact real numbers take infinitely many bits to send.
# :::
