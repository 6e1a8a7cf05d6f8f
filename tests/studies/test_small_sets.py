"""Groups, folds, seeds, several evaluation files, and probes that are applied to new text.

Each of 60 towns has a true and a false statement. At a statement's last word, layer 0 is the full stop,
layer 1 is the town, and layer 2 is a noisy sign of the truth, which a "not" does not turn round.
"""

import json
import re
import subprocess
import sys
import warnings
import zlib
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score, roc_auc_score
from typer.testing import CliRunner

import vinfo
from vinfo.cli import app
from vinfo.studies.differences import differences
from vinfo.tasks import Data

pytestmark = pytest.mark.filterwarnings("ignore::vinfo.errors.VinfoWarning")
TOWNS = 60


class Atlas:
    name, key, n_layers, width = "atlas", "atlas 1", 3, TOWNS

    def vector(self, words, layer):
        town, land = (int(re.search(f"{kind}(\\d+)", " ".join(words))[1]) for kind in ("town", "land"))
        noise = np.random.default_rng(zlib.crc32(f"{town} {land}".encode())).normal(size=2)
        sign = np.r_[noise + [3 * (land == town % 2), 0], np.zeros(TOWNS - 2)]
        return [np.ones(TOWNS), np.eye(TOWNS)[town % TOWNS], sign][layer]

    def encode(self, sentences, layers):
        return {n: np.array([self.vector(s, n) for s in sentences for _ in s], np.float32) for n in layers}


def statements(towns, negated=False):
    rows = [(town, land) for town in towns for land in (0, 1)]
    return pd.DataFrame(
        {
            "statement": [f"town{t} is {'not ' * negated}in land{land} ." for t, land in rows],
            "label": [int((land == t % 2) != negated) for t, land in rows],
            "town": [f"town{t}" for t, _ in rows],
            "size": [round(10.5 * (land == t % 2) + t % 7 / 3, 3) for t, land in rows],
        }
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("towns")
    statements(range(TOWNS)).to_csv(folder / "towns.csv", index=False)
    statements(range(100, 130)).to_csv(folder / "others.csv", index=False)
    statements(range(100, 130), negated=True).to_csv(folder / "negated.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def study(folder):
    usual = {"train": folder / "towns.csv", "tasks": "label", "readout": "last", "prior_precision": 1}
    return lambda **settings: vinfo.Study(Atlas(), **{**usual, "layers": 2, **settings})


def heard(run):
    with warnings.catch_warnings(record=True, action="always") as caught:
        run(progress=False)
    return "\n".join(str(each.message) for each in caught)


class Spy:
    """An affine family that keeps what it was fitted on."""

    def __init__(self):
        self.seen = []

    def fit(self, train, given, *, seed=0, start=None):
        self.seen.append((tuple(given), train))
        return vinfo.Affine(1).fit(train, given)


def test_folds_score_every_row_once_as_scikit_learn_does_on_the_other_groups(study):
    folded = study(group="TOWN", folds=4, family=LogisticRegression(), prior_precision="auto")
    (task,) = Data(train=folded.train, group="TOWN", folds=4).tasks(["label"])
    assert (pd.Series(task.folds).groupby(np.arange(120) // 2).nunique() == 1).all()
    assert np.bincount(task.folds).tolist() == [30] * 4
    rows = statements(range(TOWNS))
    x, y = np.array([Atlas().vector(text.split(), 2) for text in rows["statement"]]), rows["label"].to_numpy()
    bits, areas = np.empty(120), []
    for fold in range(4):
        seen, held = task.folds != fold, task.folds == fold
        probe = vinfo.families.base.as_family(LogisticRegression()).fit(
            vinfo.Examples({"x": x[seen]}, y[seen]), ["x"]
        )
        found = probe.log2_probabilities(vinfo.Examples({"x": x[held]}, y[held]))
        bits[held] = -found[np.arange(30), y[held]]
        areas.append(roc_auc_score(y[held], found[:, 1]))
    results = folded.run(progress=False)
    np.testing.assert_allclose(folded.pointwise("label")["surprisal_bits"], bits, atol=1e-4)
    assert results.value("label", "v_entropy", 2) == pytest.approx(bits.mean(), abs=1e-4)
    assert results.value("label", "auroc", 2) == pytest.approx(np.mean(areas))
    assert results.resamples("label", "auroc", 2).mean() == pytest.approx(np.mean(areas), abs=0.005)
    assert results.provenance["tasks"]["label"]["evaluation_groups"] == TOWNS
    assert results.table[["split", "grouped_by", "readout"]].iloc[0].tolist() == ["4 folds", "TOWN", "last"]


def test_a_group_stays_whole_in_a_held_out_fifth_and_in_what_a_code_is_given(study):
    train, test = study(group="town", layers=1).examples("label")
    towns = [set(np.asarray(each.source("layer 1")).argmax(axis=1)) for each in (train, test)]
    assert list(map(len, towns)) == [48, 12] and not towns[0] & towns[1]
    spy = Spy()
    study(group="town", layers=1, family=spy, prior_precision="auto").run_codelength(progress=False)
    assert len(spy.seen) > 3 and all(
        set(np.unique(x.groups, return_counts=True)[1]) == {2} for _, x in spy.seen
    )


def test_parted_groups_are_told_by_the_column_and_by_a_probe_that_is_worse_than_the_labels(study):
    said = heard(study(folds=4, layers=1).run)
    assert "give --group town" in said and "worse than knowing the labels' frequencies" in said
    assert heard(study(folds=4, layers=1, group="town", prior_precision="auto").run) == ""


def test_one_token_is_compared_with_the_words_and_a_constant_baseline_is_warned_of(study):
    assert set(study().run(progress=False).table["baseline"]) == {"bow"}
    assert "layer 0 is the same for every training example" in heard(study(baseline="layer:0").run)
    assert "is the same for every" not in heard(study(baseline="layer:1").run)


def test_several_evaluation_files_share_one_fit_and_each_equals_its_own_run(study, folder, tmp_path):
    files, spy = [folder / "others.csv", folder / "negated.csv"], Spy()
    both = study(eval=files, family=spy, prior_precision="auto").run(progress=False)
    assert Counter(given for given, _ in spy.seen) == {("bow",): 6, ("bow", "layer 2"): 6, ("layer 2",): 6}
    both.save(tmp_path)
    both = vinfo.load_results(tmp_path)
    alone = study(eval=files[1]).run(progress=False)
    negated = both.select(split="negated.csv")
    np.testing.assert_allclose(negated.table["value"], alone.table["value"], atol=1e-6)
    assert (negated.estimate("label", "conditional", 2) - alone.estimate("label", "conditional", 2)).bits == (
        pytest.approx(0, abs=1e-6)
    )
    area = both.select(split="others.csv").value("label", "auroc", 2)
    assert area > 0.9 and negated.value("label", "auroc", 2) == pytest.approx(1 - area)
    with pytest.raises(vinfo.VinfoError, match=r"select\(split='others.csv'\)"):
        both.value("label", "auroc", 2)
    assert "negated.csv" in repr(both) and both.summary().index.names == ["task", "split", "layer"]


def test_several_seeds_are_a_run_each_and_give_their_mean(study, tmp_path):
    study(seed=[3, 1], folds=3, group="town").run(progress=False).save(tmp_path)
    both = vinfo.load_results(tmp_path)
    each = [study(seed=seed, folds=3, group="town").run(progress=False) for seed in (3, 1)]
    values = [run.value("label", "conditional", 2) for run in each]
    assert values[0] != values[1] and both.provenance["settings"]["seed"] == [3, 1]
    assert both.select(seed=1).value("label", "conditional", 2) == pytest.approx(values[1])
    assert both.estimate("label", "conditional", 2).bits == pytest.approx(np.mean(values))
    low, high = both.estimate("label", "conditional", 2).interval()
    assert f"${np.mean(values):.3f}$ {{\\scriptsize $[{low:.3f}, {high:.3f}]$}}" in both.to_latex()
    assert set(study(seed=[3, 1]).pointwise("label")["seed"]) == {1, 3}


def test_seeds_that_hold_out_other_rows_have_a_mean_and_compare_with_their_own_copy(study, tmp_path):
    both = study(seed="0,1").run(progress=False)
    both.save(tmp_path)
    each = [run.estimate("label", "conditional", 2) for run in both.runs]
    mean = both.estimate("label", "conditional", 2)
    assert mean.bits == pytest.approx((each[0].bits + each[1].bits) / 2)
    assert mean.standard_errors["training"] >= min(x.standard_errors["training"] for x in each)
    gaps = differences(both, vinfo.load_results(tmp_path))
    np.testing.assert_allclose(gaps[["value", "low", "high"]], 0, atol=1e-6)


def test_a_probe_predicts_what_the_run_scored_and_is_saved_whole(study, folder, tmp_path):
    scored, rows = study(eval=folder / "others.csv"), statements(range(100, 130))
    table = scored.pointwise("label")
    for wider, column in [(True, "surprisal_with_baseline_bits"), (False, "surprisal_bits")]:
        found = scored.predict("label", 2, rows["statement"], with_baseline=wider)
        assert list(found) == ["0", "1"]
        np.testing.assert_allclose(
            -np.log2(found.to_numpy()[range(60), rows["label"]]), table[column], atol=1e-4
        )
    probe, x = (
        scored.probe("label", layer=2),
        np.array([Atlas().vector(s.split(), 2) for s in rows["statement"]]),
    )
    odds = np.exp(x @ probe.coefficients("layer 2").T + probe.intercept)
    np.testing.assert_allclose(odds / odds.sum(axis=1, keepdims=True), found, atol=1e-5)
    probe.save(tmp_path / "probe.safetensors")
    code = "import json, sys, numpy, vinfo; x = numpy.array(json.load(sys.stdin))\n"
    code += "print(numpy.asarray(vinfo.load_probe(sys.argv[1]).probabilities({'layer 2': x})).tolist())"
    call = [sys.executable, "-c", code, tmp_path / "probe.safetensors"]
    printed = subprocess.run(call, input=json.dumps(x.tolist()), text=True, capture_output=True, check=True)
    np.testing.assert_allclose(json.loads(printed.stdout), found, atol=1e-5)


def test_new_text_fills_a_template_from_a_table_and_bad_text_is_refused(study):
    templated = study(template="{statement} ({town})", folds=3)
    rows = statements([7, 8])
    assert templated.predict("label", 2, rows).shape == (4, 2)
    for texts, message in [
        (["town1 land1"], "no column statement"),
        (rows.assign(town=" "), "row 1 .*nothing in the column 'town'"),
    ]:
        with pytest.raises(vinfo.VinfoError, match=message):
            templated.predict("label", 2, texts)
    with pytest.raises(vinfo.VinfoError, match="no text"):
        study().predict("label", 2, [])


def test_a_real_column_gets_r2_the_evidence_and_no_online_code(study, folder):
    real = study(tasks=None, real="size", eval=folder / "others.csv", prior_precision="auto")
    results, rows = real.run(progress=False), statements(range(100, 130))
    expected = r2_score(rows["size"], real.predict("size", 2, rows["statement"])["mean"])
    assert results.value("size", "r2", 2) == pytest.approx(expected, abs=1e-5) and expected > 0.5
    assert set(results.table["family"]) == {"gaussian"}
    coded = real.run_codelength(progress=False)
    assert coded.value("size", "evidence_saved", 2) > 20 and "online" not in set(coded.table["measure"])
    with pytest.raises(vinfo.VinfoError, match="real labels"):
        real.run_codelength(codes="online")
    with pytest.raises(vinfo.VinfoError, match="14 labels, some with fractions.*--real"):
        study(tasks="size").check()


def test_selectivity_is_that_of_the_arrays_with_a_paired_interval(toy):
    study = toy.study(control=True, prior_precision=1, layers=2)
    results = study.run(progress=False)
    for layer in (0, 2):
        found = vinfo.selectivity(
            *study.examples("upos"), [f"layer {layer}"], types="word", family=vinfo.Affine(1)
        )
        assert results.value("upos", "control_accuracy", layer) == pytest.approx(found.control_accuracy)
        assert results.value("upos", "selectivity", layer) == pytest.approx(found.value)
    drawn = results.resamples("upos", "accuracy", 2) - results.resamples("upos", "control_accuracy", 2)
    row = results.table.set_index(["measure", "layer"]).loc["selectivity", 2]
    np.testing.assert_allclose(
        np.quantile(np.asarray(drawn), [0.025, 0.975]), row[["low", "high"]].tolist(), atol=0.02
    )


def test_compare_subtracts_paired_and_refuses_other_examples(study, folder, tmp_path):
    a, b = (study(eval=folder / "others.csv", prior_precision=x).run(progress=False) for x in (1, 100))
    a.save(tmp_path / "a")
    b.save(tmp_path / "b")
    arguments = ["compare", *(str(tmp_path / name) for name in "ab"), "--out", str(tmp_path / "c")]
    CliRunner().invoke(app, arguments, catch_exceptions=False)
    row = pd.read_csv(tmp_path / "c" / "differences.csv").set_index("measure").loc["conditional"]
    paired = a.estimate("label", "conditional", 2) - b.estimate("label", "conditional", 2)
    assert row[["value", "low", "high"]].tolist() == pytest.approx([paired.bits, *paired.interval()])
    assert (tmp_path / "c" / "differences.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(vinfo.VinfoError, match="--overwrite"):
        CliRunner().invoke(app, arguments, catch_exceptions=False)
    with pytest.raises(vinfo.VinfoError, match="cannot be paired"):
        differences(a, study().run(progress=False))
    codes = [study(seed=seed).run_codelength(progress=False, codes="online") for seed in (0, 1)]
    assert not differences(codes[0], codes[0])["value"].any()
    with pytest.raises(vinfo.VinfoError, match="order"):
        differences(*codes)


def test_a_run_by_sentence_pairs_with_a_grouped_one_in_its_groups(study, folder):
    def entropy(group, prior):
        run = study(eval=folder / "others.csv", group=group, prior_precision=prior, interval="evaluation")
        return run.run(progress=False).estimate("label", "v_entropy", 2)

    expected = entropy("town", 1) - entropy("town", 100)
    for gap in entropy("town", 1) - entropy(None, 100), entropy(None, 1) - entropy("town", 100):
        np.testing.assert_allclose(gap.sums, expected.sums, atol=1e-4)
        assert len(gap.groups) == 30


def test_latex_has_each_interval_and_keeps_users_text_as_text(study, tmp_path):
    statements(range(TOWNS)).to_csv(file := tmp_path / "50%_{of}$&#~^.csv", index=False)
    results = study(train=file).run(progress=False)
    results.save(tmp_path / "run")
    text, row = (
        (tmp_path / "run" / "table.tex").read_text(),
        results.table.set_index("measure").loc["conditional"],
    )
    assert f"${row.value:.3f}$ {{\\scriptsize $[{row.low:.3f}, {row.high:.3f}]$}}" in text
    assert r"50\%\_\{of\}\$\&\#\textasciitilde{}\textasciicircum{}.csv" in text
    assert results.to_latex("auroc").count(" & ") == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"group": "county"}, "no column 'county' for --group"),
        ({"group": "label"}, "would part the classes"),
        ({"template": "{statement} {Label}"}, "the label to be predicted"),
        ({"folds": 1}, "folds must be"),
        ({"folds": 61, "group": "town"}, "60 groups, too few"),
        ({"folds": 2, "eval": "other.csv"}, "Leave out --eval"),
        ({"control": True}, "not a class for each word"),
        ({"chat": "perhaps"}, "There is no chat"),
        ({"seed": []}, "seed is empty"),
    ],
)
def test_what_cannot_be_done_is_refused_before_any_fit(study, fitted, settings, message):
    with pytest.raises(vinfo.VinfoError, match=message):
        study(**settings).run(progress=False)
    assert not fitted
