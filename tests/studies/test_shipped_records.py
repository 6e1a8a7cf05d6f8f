"""The records that ship with the package, against a fresh run."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import vinfo
from vinfo.reproduce import ITEMS
from vinfo.studies.records import list_records


@pytest.mark.filterwarnings("ignore::vinfo.VinfoWarning")
def test_layer_0_of_the_ewt_record_is_computed_again(data_dir):
    study = vinfo.Study("FacebookAI/roberta-base", "ewt", ["upos"], layers=0)
    fresh, record = study.run(progress=False), study.recorded()
    assert record.provenance["tasks"]["upos"]["examples"]["train"] == 204_577
    both = fresh.table.merge(record.table, on=["layer", "measure"], how="outer", suffixes=("", "_recorded"))
    assert {"v_entropy", "accuracy"} <= set(both["measure"])
    for column in ("value", "low", "high"):
        assert both[column].to_numpy() == pytest.approx(both[f"{column}_recorded"].to_numpy(), abs=0.005)


@pytest.mark.filterwarnings("ignore::vinfo.VinfoWarning")
def test_the_conditional_information_of_the_names_record_is_computed_again(data_dir):
    study = vinfo.Study("elmo-mini", "btc", ["ner"], layers=1)
    fresh, record = (
        x.estimate("ner", "conditional", 1) for x in (study.run(progress=False), study.recorded())
    )
    assert record.refitted and record.bits > 0.05
    assert [fresh.bits, *fresh.interval()] == pytest.approx([record.bits, *record.interval()], abs=0.005)


@pytest.mark.parametrize("folder", list_records().index, ids=lambda folder: folder.name)
def test_every_record_has_converged_probes_and_full_intervals(folder):
    record = vinfo.load_results(folder)
    (about,) = record.provenance["tasks"].values()
    assert all(fit.get("converged", True) for fit in about["probes"])
    assert record.table.dropna(subset="low")["training_se"].notna().all()


class Blank:
    """Stands in for the model, on which a bag of words does not depend."""

    name, key, n_layers, width = "blank", None, 4, 1

    def encode(self, sentences, layers):
        return {layer: np.zeros((sum(map(len, sentences)), 1), np.float32) for layer in layers}


@pytest.mark.filterwarnings("ignore::vinfo.VinfoWarning")
def test_the_words_of_the_common_claims_record_are_computed_again(data_dir):
    study = ITEMS["truth"].studies[1]
    fresh, record = replace(study, model=Blank(), layers=4).run(progress=False), study.recorded()
    for measure in ("v_entropy_of_baseline", "auroc_of_baseline"):
        assert fresh.value("label", measure, 4) == pytest.approx(record.value("label", measure, 4), abs=0.005)


def test_a_record_is_read_with_no_corpus_no_model_and_no_torch(tmp_path):
    program = """
import sys, vinfo
results = vinfo.Study("FacebookAI/roberta-base", "ewt", ["upos"]).recorded()
assert sorted(set(results.table["layer"])) == list(range(13))
assert not {"torch", "transformers"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True, env={"VINFO_CACHE": str(tmp_path)})
    assert not any(tmp_path.iterdir())
