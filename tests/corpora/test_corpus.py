import pytest
from hypothesis import given
from hypothesis import strategies as st

from vinfo import VinfoError
from vinfo.corpora import Corpus
from vinfo.corpora.labels import Column


def spelt_out(lengths):
    """A corpus in which each word is labelled with itself, and each sentence with its first word."""
    sentences = [[f"s{s % 3}w{w}" for w in range(length)] for s, length in enumerate(lengths)]
    columns = {
        "word": Column.of("word", [word for words in sentences for word in words]),
        "first": Column.of("sentence", [words[0] for words in sentences]),
    }
    return Corpus(sentences, columns, "test")


@pytest.mark.filterwarnings("ignore:.*wrong column")
@given(st.lists(st.integers(1, 4), min_size=5, max_size=5), st.lists(st.integers(0, 4), max_size=8))
def test_a_subset_keeps_each_label_with_its_word(pairs, lengths, indices):
    whole = spelt_out(lengths)
    subset = whole.subset(indices)
    assert subset.sentences == [whole.sentences[index] for index in indices]
    assert pairs(subset, "word") == [(word, word) for words in subset.sentences for word in words]
    assert subset.labelled("first").labels.tolist() == [words[0] for words in subset.sentences]
    assert subset.labelled("word").sentence.tolist() == [
        n for n, i in enumerate(indices) for _ in range(lengths[i])
    ]


def test_faults_are_named():
    with pytest.raises(VinfoError, match="no task 'pos'. Its tasks are: word, first"):
        spelt_out([1]).labelled("pos")
    with pytest.raises(VinfoError, match="1 labels for 2 words"):
        Corpus([["a", "b"]], {"tag": Column.of("word", ["X"])}, "test")
