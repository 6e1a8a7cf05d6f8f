"""The search for a prior, on problems whose answer is known."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from vinfo import Affine, Categorical, Examples, VinfoError, VinfoWarning, evidence, v_entropy, v_information
from vinfo.families import descent, solver
from vinfo.families.base import surprisals


def draw(logits, random):
    """Labels from a softmax, and the bits that the true probabilities give to each."""
    labels = (logits + random.gumbel(size=logits.shape)).argmax(1)
    return labels, -log_softmax(logits, axis=1)[np.arange(len(labels)), labels] / math.log(2)


def split(sources, labels, n):
    examples = Examples(sources, labels)
    return examples.subset(slice(n)), examples.subset(slice(n, None))


@pytest.fixture(scope="module")
def narrow_and_wide():
    random = np.random.default_rng(0)
    signal = random.normal(size=(4500, 6))
    labels, true_bits = draw(signal @ random.normal(size=(6, 3)), random)
    noise = random.normal(size=(4500, 700)).astype(np.float32)
    train, test = split({"signal": signal, "noise": noise, "copy": 2 * signal + 1}, labels, 1500)
    label_bits = -np.log2(np.bincount(labels) / 4500)[test.y]
    return train, test, (label_bits - true_bits[1500:]).mean()


@pytest.mark.parametrize(
    ("source", "given"), [("noise", ["signal"]), ("copy", ["signal"]), ("copy", ["signal", "noise"])]
)
def test_noise_and_a_copy_add_nothing(narrow_and_wide, source, given):
    train, test, _ = narrow_and_wide
    found = v_information(train, test, source, given)
    assert (
        not found.detected
        and found.bits == 0
        and -0.02 < found.interval()[0] < 0 < found.interval()[1] < 0.02
    )


@pytest.mark.parametrize("source", [["signal"], ["signal", "copy"]])
def test_a_signal_adds_all_of_its_information_to_noise(narrow_and_wide, source):
    train, test, information = narrow_and_wide
    assert v_information(train, test, source, ["noise"]).bits == pytest.approx(information, abs=0.02)


def test_one_shared_prior_is_biased_there(narrow_and_wide):
    train, test, _ = narrow_and_wide
    assert v_information(train, test, "noise", ["signal"], family=Affine("shared")).bits < -0.2


def test_with_its_last_source_off_a_probe_is_exactly_the_narrower_one(narrow_and_wide):
    train, test, _ = narrow_and_wide
    narrow, wide = (Affine().fit(train, given) for given in (["signal"], ["signal", "noise"]))
    assert wide.prior_precisions == {"signal": narrow.prior_precision, "noise": math.inf}
    assert wide.prior_precision == math.inf
    assert np.allclose(wide.log2_probabilities(test), narrow.log2_probabilities(test), atol=1e-5)


def test_off_does_not_swallow_a_small_true_gain():
    found, true = [], []
    for seed in range(10):
        random = np.random.default_rng(seed)
        base, extra = random.normal(size=(2, 7500, 4))
        labels, _ = draw(np.outer(base[:, 0] + 0.4 * extra[:, 0], [0, 1]), random)
        train, test = split({"base": base, "extra": extra}, labels, 1500)
        found.append(v_information(train, test, "extra", ["base"]).bits)
        # The best affine probes, fitted to the evaluation examples themselves.
        columns = np.column_stack([base[1500:, 0], extra[1500:, 0]])
        bits = [
            -np.log2(
                LogisticRegression(C=1e6).fit(x, test.y).predict_proba(x)[np.arange(6000), test.y]
            ).mean()
            for x in (columns[:, :1], columns)
        ]
        true.append(bits[0] - bits[1])
    assert 0.015 < np.mean(true) < 0.03 and min(found) > 0
    assert np.mean(found) == pytest.approx(np.mean(true), abs=0.004)


def test_a_gain_that_one_fifth_can_miss_is_put_to_all_five():
    # About 0.009 bits an example: some 4 nats in a fifth of these examples, give or take 3, and 20 in all.
    for seed in range(12):
        random = np.random.default_rng(seed)
        base, extra = random.normal(size=(2, 3200))
        labels, _ = draw(np.outer(base + 0.25 * extra, [0, 1]), random)
        train = Examples({"base": base, "extra": extra}, labels)
        assert Affine().fit(train, ["base", "extra"]).prior_precision < math.inf


def behind_a_nuisance(n, size):
    random = np.random.default_rng(0)
    x = random.normal(size=(n + 3000, 30))
    weights, direction = 0.7 * random.normal(size=(30, 4)), random.choice([-1, 1], 30)
    weights -= np.outer(direction, direction @ weights) / 30  # The nuisance hides none of the signal.
    labels, true_bits = draw(x @ weights, random)
    return *split({"x": x + size * random.normal(size=(len(x), 1)) * direction}, labels, n), true_bits[
        n:
    ].mean()


@pytest.mark.parametrize(("n", "size"), [(1500, 300), (4000, 300), (1500, 5000)])
def test_a_large_nuisance_direction_does_not_hide_the_signal(n, size):
    train, test, true_bits = behind_a_nuisance(n, size)
    assert v_entropy(train, test, ["x"]).bits == pytest.approx(true_bits, abs=0.07)


def test_nor_does_it_when_sampling_in_bfloat16(monkeypatch):
    monkeypatch.setattr(solver, "SAMPLE", 1500)
    monkeypatch.setattr(descent, "fast_bfloat16", lambda device: True)
    train, test, true_bits = behind_a_nuisance(5000, 300)
    assert v_entropy(train, test, ["x"]).bits == pytest.approx(true_bits, abs=0.03)


@pytest.mark.parametrize("hessian", ["exact", "kronecker"])
def test_nor_from_the_evidence(hessian):
    train, _, true_bits = behind_a_nuisance(1500, 1000)
    assert evidence(train, ["x"], hessian=hessian).total_bits / 1500 < true_bits + 0.35 < 1.2


def test_nor_from_a_shared_prior():
    train, test, true_bits = behind_a_nuisance(1500, 5000)
    assert v_entropy(train, test, ["x"], family=Affine("shared")).bits == pytest.approx(true_bits, abs=0.07)


def test_one_enormous_training_row_does_not_hide_the_signal():
    train, test, true_bits = behind_a_nuisance(1500, 0)
    x = train.sources["x"].copy()
    x[7] *= 1e5
    assert v_entropy(Examples({"x": x}, train.labels), test, ["x"]).bits == pytest.approx(true_bits, abs=0.1)


def test_on_a_few_hundred_examples_the_seed_matters_little():
    random = np.random.default_rng(0)
    x = random.normal(size=(3300, 60))
    train, test = split({"x": x}, draw(0.15 * x @ random.normal(size=(60, 2)), random)[0], 300)
    by_seed = {
        prior: np.ptp(
            [v_entropy(train, test, ["x"], family=Affine(prior), seed=seed).bits for seed in range(8)]
        )
        for prior in ("auto", "shared")
    }
    assert by_seed["auto"] < 0.02 < by_seed["shared"]


@pytest.mark.parametrize("groups", [1, 3])
def test_a_few_large_groups_are_enough_to_switch_noise_off(narrow_and_wide, groups):
    train = narrow_and_wide[0]
    sources = {"signal": train.sources["signal"], "noise": train.sources["noise"][:, :100]}
    probe = Affine().fit(Examples(sources, train.labels, np.arange(1500) % groups), list(sources))
    assert probe.prior_precision == math.inf


@settings(max_examples=10)
@given(st.floats(-1, 2), st.floats(-1, 2), st.integers(0, 999))
def test_a_precision_for_each_source_is_a_scale_for_each(log_word, log_x, seed):
    random = np.random.default_rng(seed)
    x, words = random.normal(size=(400, 5)), np.arange(400) % 6
    x = (x - x.mean(0)) / x.std(0)
    labels, _ = draw(x[:, :3] + np.eye(3)[words % 3], random)
    prior = {"word": 10**log_word, "off": math.inf, "x": 10**log_x}
    train = Examples({"word": Categorical(words), "off": x**2, "x": x}, labels)
    # Penalising a weight by λ is penalising by 1 the weight on a column divided by √λ. So too the bias.
    scaled = np.hstack(
        [np.eye(6)[words] / prior["word"] ** 0.5, x / prior["x"] ** 0.5, np.full((400, 1), 10.0)]
    )
    peer = LogisticRegression(fit_intercept=False, solver="newton-cholesky", tol=1e-9).fit(scaled, labels)
    probe = Affine(prior).fit(train, list(prior))
    assert np.allclose(2 ** probe.log2_probabilities(train), peer.predict_proba(scaled), atol=2e-3)
    assert probe.prior_precisions == prior and probe.prior_precision == prior["x"]


def test_a_source_without_a_precision_is_refused(narrow_and_wide):
    with pytest.raises(VinfoError, match="'noise' has no prior precision"):
        Affine({"signal": 1}).fit(narrow_and_wide[0], ["signal", "noise"])


@pytest.mark.parametrize("sample", [500, 5000])
def test_a_line_search_that_fails_has_not_converged(monkeypatch, narrow_and_wide, sample):
    monkeypatch.setattr(solver, "TRIALS", 0)
    monkeypatch.setattr(solver, "SAMPLE", sample)
    with pytest.warns(VinfoWarning, match="did not converge"):
        probe = Affine(1).fit(narrow_and_wide[0], ["signal"])
    assert not probe.converged and surprisals(probe, narrow_and_wide[0]).mean() > 1.4


def test_on_separable_examples_the_search_stops_while_a_minimum_can_still_be_found():
    random, labels = np.random.default_rng(0), np.arange(200) % 40
    x = 0.33 * random.normal(size=(40, 1000))[labels] + random.normal(size=(200, 1000))
    x = (x - x.mean(0)) / x.std(0)
    probe = Affine().fit(Examples({"x": x}, labels), ["x"])
    # At the minimum, the labels' pull on the weights equals the prior's. Rounding must not outweigh that.
    errors = np.eye(40)[labels] - np.exp(log_softmax(x @ probe.weights.T + probe.bias, axis=1))
    pull = probe.prior_precision * probe.weights
    assert np.linalg.norm(errors.T @ x - pull) < np.linalg.norm(pull)
    assert probe.converged and probe.prior_precision < 1e-4
