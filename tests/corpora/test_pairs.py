"""Tables of two texts, in the forms of GLUE and SNLI, and columns of numbers."""

import json
import shlex
from string import Formatter

import numpy as np
import pytest

from vinfo.corpora import load_corpus, splits_of
from vinfo.corpora.summary import describe
from vinfo.errors import VinfoError, VinfoWarning
from vinfo.sentences import text_of

PAIRS = [
    ('"We shall see, he said.', 'He said  "we shall see".'),
    ("It rained all {day}.", '"Rain" fell on us.'),
    ("Dogs bark at night.", 'They are 12" tall"'),
    ("Nobody came to dinner.", "N/A"),
]
LABELS = ["1", "0", "0", "1"]
ROWS = [(n, a, b, label) for n, ((a, b), label) in enumerate(zip(PAIRS, LABELS, strict=True))]
PARSE = "( ( A dog ) runs )"
FORMS = {
    "mrpc.tsv": (
        "\ufeffQuality\t#1 ID\t#2 ID\t#1 String\t#2 String\n"
        + "".join(f"{label}\t7{n}\t8{n}\t{a}\t{b}\n" for n, a, b, label in ROWS),
        ["#1 String", "#2 String", "quality"],
    ),
    "rte.tsv": (
        "index\tsentence1\tsentence2\tlabel\n" + "".join("\t".join(map(str, row)) + "\n" for row in ROWS),
        ["sentence1", "sentence2", "label"],
    ),
    "qnli.tsv": (
        "index\tquestion\tsentence\tlabel\n" + "".join("\t".join(map(str, row)) + "\n" for row in ROWS),
        ["question", "sentence", "label"],
    ),
    "snli.txt": (
        "gold_label\tsentence1_parse\tsentence2_parse\tsentence1\tsentence2\tpairID\tlabel1\tlabel2\n"
        + "".join(f"{label}\t{PARSE}\t{PARSE}\t{a}\t{b}\t{n}.jpg#4\t{label}\t\n" for n, a, b, label in ROWS),
        ["sentence1", "sentence2", "gold_label"],
    ),
    "snli.jsonl": (
        "\n".join(
            json.dumps(
                {
                    "annotator_labels": [label] * 5,
                    "gold_label": label,
                    "sentence1": a,
                    "sentence1_parse": PARSE,
                    "sentence2": b,
                }
            )
            for _, a, b, label in ROWS
        ),
        ["sentence1", "sentence2", "gold_label"],
    ),
}


def cells(corpus, name):
    column = corpus.columns[name.lower()]
    return [column.classes[code] if code >= 0 else None for code in column.codes]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FORMS)
def test_a_pair_is_read_with_the_template_that_its_message_suggests(read, name):
    content, (first, second, label) = FORMS[name]
    with pytest.raises(VinfoError, match="--template") as refusal:
        read(name, content)
    (template,) = shlex.split(str(refusal.value).partition("--template ")[2].partition("\n")[0])
    assert [field for _, field, _, _ in Formatter().parse(template)] == [first.lower(), second.lower()]

    corpus = read(name, content, fields=[first, second])
    assert list(map(text_of, corpus.sentences)) == [f"{a} {b}" for a, b in PAIRS]
    assert list(zip(cells(corpus, first), cells(corpus, second), strict=True)) == PAIRS
    assert corpus.labelled(label).labels.tolist() == LABELS
    assert not {first.lower(), second.lower()} & set(corpus.tasks)


def test_text_is_the_usual_column_and_an_empty_field_loses_no_row(read):
    table = "claim,topic,label\nCats are  green.,pets,0\n,,x\n,sums,1\nTwo is even.,,1\n"
    with pytest.warns(VinfoWarning, match="left out 1 with no text"):
        corpus = read("a.csv", table, fields=["topic", "text"])
    assert list(map(text_of, corpus.sentences)) == ["pets Cats are  green.", "sums", "Two is even."]
    assert cells(corpus, "claim") == ["Cats are  green.", None, "Two is even."]
    assert (corpus.tasks, corpus.columns["label"].classes) == (["label"], ("0", "1"))
    assert "The text is in: topic, claim" in describe(corpus)
    with pytest.raises(VinfoError, match="no column subject, which the template names.*claim, topic, label"):
        read("a.csv", table, fields=["subject"])


def test_the_fields_show_the_separator_whatever_the_files_name(read):
    corpus = read("a.tsv", "a;b;gold\nIt is.;It is not.;0\nSo be it.;Let it be.;1\n", fields=["a", "b"])
    assert cells(corpus, "b") == ["It is not.", "Let it be."]


def test_columns_names_a_pair_that_has_no_header(read):
    table = "".join(f"{a}\t{b}\t{label}\n" for _, a, b, label in ROWS)
    corpus = read("a.tsv", table, columns="a,b,label", fields=["b", "a"])
    assert list(map(text_of, corpus.sentences)) == [f"{b} {a}" for a, b in PAIRS]


def test_labels_on_words_keep_their_words_whatever_the_fields(read, pairs):
    record = {"tokens": ["Ada", "ran"], "ner_tags": ["B-PER", "O"], "title": "A short life"}
    corpus = read("a.jsonl", json.dumps(record), fields=["title", "text"])
    assert pairs(corpus, "ner_tags") == [("Ada", "B-PER"), ("ran", "O")]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("cities", 1496),
        ("neg_cities", 1496),
        ("larger_than", 1980),
        ("smaller_than", 1980),
        ("companies", 1200),
        ("common_claim", 4450),
    ],
)
def test_a_truth_set_has_one_task_and_one_split(name, rows, data_dir):
    corpus = load_corpus(name, data=data_dir)
    assert (len(corpus.sentences), corpus.tasks, splits_of(name)) == (rows, ["label"], ("train",))
    assert set(corpus.labelled("label").labels) == {"0", "1"}
    assert cells(corpus, "statement") == list(map(text_of, corpus.sentences))
    assert ("city" in corpus.aside) == name.endswith("cities")
    with pytest.raises(VinfoError, match="no labelled 'dev' split. It has: train.*--folds"):
        load_corpus(name, "dev")


RATINGS = [n % 41 / 10 + 1 for n in range(300)]


def scores(values):
    return "text;score\n" + "".join(f"film number {n};{value}\n" for n, value in enumerate(values))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("written", "numbers"),
    [
        (["0.5", "-2", "1e-3", ".25"], [0.5, -2, 0.001, 0.25]),
        (["0,5", "\u22122", "1,250", "3"], [0.5, -2, 1.25, 3]),
        (["1.0", "-100", "-250.0", "1"], [1, -100, -250, 1]),
    ],
)
def test_real_labels_are_read_with_a_point_or_a_comma(read, written, numbers):
    labelled = read("a.csv", scores(written)).labelled("score", real=True)
    assert (labelled.labels.tolist(), labelled.score) == (numbers, "r2")


def test_cells_without_a_number_are_left_out_and_counted(read):
    corpus = read("a.tsv", "word\ttime\na\t0.5\nb\tNA\nc\t_\n\nd\t2\ne\tnan\nf\t1\n")
    labelled = corpus.labelled("time", real=True)
    assert (labelled.rows.tolist(), labelled.labels.tolist()) == ([0, 3, 5], [0.5, 2, 1])
    assert (labelled.sentence.tolist(), labelled.unlabelled) == ([0, 1, 1], 3)


@pytest.mark.parametrize(
    ("odd", "message"),
    [
        *[(cell, "is not a number") for cell in ("high", "inf", "1e999", "5%", "1.234,5")],
        ("1,250", "decimals or thousands"),
    ],
)
def test_a_cell_that_is_no_plain_number_is_named(read, odd, message):
    with pytest.raises(VinfoError, match=f"'{odd}'.*{message}"):
        read("a.csv", scores(["1", odd, "2", "3"])).labelled("score", real=True)


@pytest.mark.parametrize(
    ("others", "mark", "copies"),
    [
        (RATINGS, -999, 1),
        (RATINGS, -999, 150),
        (RATINGS, 99, 20),
        (RATINGS, -9999.0, 5),
        (RATINGS, -100, 30),
        (range(500), -999, 40),
        (range(1990, 2020), -1, 3),
        (RATINGS, 4321, 1),
    ],
)
def test_a_number_that_marks_a_missing_value_is_named(read, others, mark, copies):
    with pytest.raises(VinfoError, match=f"{mark:.0f}, first at sentence {len(others) + 1}, .* empty"):
        read("a.csv", scores([*others, *[mark] * copies])).labelled("score", real=True)
    emptied = read("a.csv", scores([*others, *[""] * copies])).labelled("score", real=True)
    assert (emptied.labels.tolist(), emptied.unlabelled) == (list(others), copies)


@pytest.mark.parametrize(
    "numbers",
    [
        range(-1200, 200),
        range(-1, 12),
        [-1, 0, 1] * 20,
        range(101),
        np.random.default_rng(0).lognormal(3, 1.5, 2000).round(),
        -np.random.default_rng(1).exponential(50, 500).round(),
        [1.192, 2.305, 14.001],
        [0, 1.192, 2.305],
        [980, 1.192, 2.5],
        [980.0, 1.192],
    ],
)
def test_ordinary_negative_skewed_and_decimal_labels_are_read_as_they_stand(read, numbers):
    assert read("a.csv", scores(numbers)).labelled("score", real=True).labels.tolist() == list(numbers)


def test_points_that_could_mark_thousands_are_refused_in_text_but_not_among_typed_numbers(read):
    with pytest.raises(VinfoError, match="'1.192' could stand for decimals or thousands"):
        read("a.csv", scores([980, 1.192, 12.305])).labelled("score", real=True)
    records = '{"text": "a", "y": 980}\n{"text": "b", "y": 1.192}'
    assert read("a.jsonl", records).labelled("y", real=True).labels.tolist() == [980, 1.192]


def test_numbers_that_are_taken_for_classes_get_a_message_naming_real(read):
    for values in [["0,5", "1,5"] * 5, [1950 + n % 70 for n in range(150)]]:
        with pytest.warns(VinfoWarning, match="--real"):
            read("a.csv", scores(values)).labelled("score")
    for values in [range(150), [n / 7 for n in range(150)], [n % 26 / 5 for n in range(150)]]:
        with pytest.raises(VinfoError, match="--real.*put a letter before each"):
            read("a.csv", scores(values)).labelled("score")


def test_half_stars_numbered_classes_and_lettered_codes_are_classes(read):
    with pytest.warns(VinfoWarning, match="11 classes with no order"):
        assert len(set(read("a.csv", scores([n % 11 / 2 for n in range(99)])).labelled("score").labels)) == 11
    for values in [[n % 77 for n in range(300)], [f"c{n % 77 / 10}" for n in range(300)]]:
        corpus = read("a.csv", scores(values))
        assert len(set(corpus.labelled("score").labels)) == 77 and corpus.columns["score"].doubt is None


def test_a_conllu_comment_may_hold_a_number(read):
    text = "".join(f"# rating = {n / 4}\n1\ta\t_\tX\t_\t_\t0\troot\t_\t_\n\n" for n in range(30))
    assert read("a.conllu", text).labelled("rating", real=True).labels.tolist() == [n / 4 for n in range(30)]
