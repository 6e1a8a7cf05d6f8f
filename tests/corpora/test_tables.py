import csv
import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vinfo import VinfoError, VinfoWarning
from vinfo.corpora.summary import summarise
from vinfo.sentences import text_of

ROWS = [
    ("a fine, warm film", "NA"),
    ('"so" it goes', "null"),
    ("#dull from the start", "NA"),
    ("no more", "null"),
]
FRAME = pd.DataFrame(ROWS, columns=["text", "label"])
CSV = FRAME.to_csv(index=False)
BARE = "text\tlabel\n" + "".join(f"{text}\t{label}\n" for text, label in ROWS)

FORMS = {
    "plain.csv": CSV,
    "plain.txt": CSV,
    "index.csv": FRAME.to_csv(),
    "quoted.csv": FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "semicolons.csv": FRAME.to_csv(index=False, sep=";"),
    "declared.csv": "sep=;\n" + FRAME.to_csv(index=False, sep=";"),
    "tabs.csv": BARE,
    "newline.csv": CSV.replace("fine, warm", "fine,\n\nwarm"),
    "title.csv": "Film reviews\nExported 1 May, 2024\n\n" + CSV,
    "padded-title.csv": "Film reviews,\n,\n" + CSV,
    "two-headers.csv": "Input,Output\n" + CSV,
    "empty-rows.csv": CSV.replace("\n", "\n,\n\n"),
    "empty-columns.csv": CSV.replace("\n", ",,\n"),
    "upper.csv": CSV.replace("text,label", " Text , LABEL"),
    "spaced.csv": CSV.replace(",N", ", N"),
    "joined.csv": CSV.replace("#dull", "text,label\n#dull"),
    "joined-marks.csv": CSV.replace("#dull", "\ufeffText,Label\n#dull"),
    "label-first.csv": FRAME[["label", "text"]].to_csv(index=False),
    "other-text-name.csv": CSV.replace("text,", "Satz,"),
    "headerless.csv": FRAME.to_csv(index=False, header=False),
    "headerless.tsv": BARE.partition("\n")[2],
    "bare.tsv": BARE,
    "pandas.tsv": FRAME.to_csv(index=False, sep="\t"),
    "r.tsv": FRAME.to_csv(index=False, sep="\t", quoting=csv.QUOTE_ALL),
    "lines.jsonl": FRAME.reset_index().to_json(orient="records", lines=True).replace("\n", "\n\n"),
    "lines.txt": FRAME.rename(columns=str.title).to_json(orient="records", lines=True),
    "array.json": FRAME.to_json(orient="records", indent=2),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_a_table_gives_the_same_sentences_and_labels(read, pairs, name):
    corpus = read(name, FORMS[name])
    assert corpus.tasks == ["label"]
    assert pairs(corpus, "label") == ROWS


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_text_keeps_the_whitespace_between_its_words(read, name):
    texts = [" Well,  no.\n\nNot\tat\xa0all ", "Yes"]
    frame = pd.DataFrame({"text": texts, "label": [0, 1]})
    corpus = read(name, frame.to_csv() if name == "a.csv" else frame.to_json(orient="records", lines=True))
    assert list(map(text_of, corpus.subset([0, 1]).sentences)) == [text.strip() for text in texts]


@pytest.mark.parametrize(
    "columns", [FRAME.to_dict("list"), FRAME.to_dict(), {"tokens": [["a"], ["b"]], "y": [0, 1]}]
)
@pytest.mark.parametrize("indent", [None, 2])
def test_an_object_of_columns_is_refused_but_one_tagged_sentence_is_read(read, columns, indent):
    with pytest.raises(VinfoError, match="a record of its own"):
        read("a.json", json.dumps(columns, indent=indent))
    assert (
        read("a.json", json.dumps({"text": TOKENS[0], "tags": TAGS[0]}, indent=indent)).sentences
        == TOKENS[:1]
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "text,tags\nto Rome now,O B-LOC -100\n"),
        ("a.csv", 'text,tags\nto Rome now,"[""O"", ""B-LOC"", -100.0]"\n'),
        ("a.tsv", "word\ttags\nto\tO\nRome\tB-LOC\nnow\t-100\n"),
    ],
)
def test_minus_100_is_no_label_for_a_word_however_it_is_written(read, pairs, name, text):
    assert pairs(read(name, text), "tags") == [("to", "O"), ("Rome", "B-LOC")]


def with_labels(read, labels):
    return read("a.csv", "text,label\n" + "".join(f"row {n},{label}\n" for n, label in enumerate(labels)))


@pytest.mark.parametrize("labels", ["0 1 2 -1", "0 1 -100", "yes no -", "yes no ?", "1 2 -999", "a b _"])
def test_a_mark_unlike_every_other_label_is_no_label(read, labels):
    *classes, mark = labels.split()
    with pytest.warns(VinfoWarning, match=f"'{re.escape(mark)}' is taken to mean no label"):
        found = with_labels(read, [mark, *classes]).labelled("label")
    assert found.labels.tolist() == classes and found.rows[0] == 1 and found.unlabelled == 1


@pytest.mark.parametrize("labels", ["0 1 -1", "+ 0 -", ". ! ?", "yes ?", "0 1 None", "0 1 [PAD]"])
def test_a_mark_that_fits_among_the_labels_is_a_class_and_is_called_out(read, labels):
    with pytest.warns(VinfoWarning, match="counts as a class. If it means that there is no label"):
        assert with_labels(read, labels.split()).labelled("label").labels.tolist() == labels.split()


def test_a_scale_from_minus_two_to_two_keeps_all_of_its_steps(read):
    labels = ["-2", "-1", "0", "1", "2"]
    assert with_labels(read, labels).labelled("label").labels.tolist() == labels


def test_minus_one_beside_one_is_an_ordinary_class(read):
    assert read("a.csv", "text,label\na b,-1\nc d,1\n").columns["label"].doubt is None


def test_a_list_that_only_half_fits_is_called_out(read):
    with pytest.warns(VinfoWarning, match="line 1: 'gold' is neither one label"):
        read("a.jsonl", '{"text": "a b c", "gold": ["X", "Y"], "y": 1}')


@pytest.mark.parametrize("mark", ["NA", "N/A", "NaN", "null", "#N/A", "<NA>"])
def test_among_numbers_a_mark_for_no_number_is_no_label(read, pairs, mark):
    assert pairs(read("a.csv", f"text,label\na b,0.0\nc d,1.0\ne f,{mark}\n"), "label") == [
        ("a b", "0"),
        ("c d", "1"),
    ]


def test_lists_of_numpy_scalars_are_read_as_their_values(read, pairs):
    tokens = ["[np.str_('np.int64(0)'), np.str_(\"it's\")]", "[np.str_('b'), np.str_('c')]"]
    tags = ["[np.int64(0), np.int64(-100)]", "[np.float32(1.0), np.float64(nan)]"]
    frame = pd.DataFrame({"tokens": tokens, "tags": tags, "new": ["[np.True_, np.False_]", "[ True False]"]})
    corpus = read("a.csv", frame.to_csv())
    assert pairs(corpus, "tags") == [("np.int64(0)", "0"), ("b", "1")]
    assert pairs(corpus, "new")[1::2] == [("it's", "false"), ("c", "false")]


@pytest.mark.parametrize("space", "\xa0\u202f")
def test_a_no_break_space_does_not_split_its_word(read, pairs, space):
    corpus = read("a.csv", f"text,tags\n10{space}000 in Rome,O O B-LOC\n")
    assert pairs(corpus, "tags") == [(f"10{space}000", "O"), ("in", "O"), ("Rome", "B-LOC")]
    assert read("a.csv", f"text,y\nso{space}it{space}goes,1\n").sentences == [["so", "it", "goes"]]


def test_bare_quotation_marks_rows_apart_swallow_nothing(read, pairs):
    corpus = read("a.tsv", 'text\tlabel\n"it began\t1\nwent on\t0\nand ended"\t1\n')
    assert pairs(corpus, "label") == [('"it began', "1"), ("went on", "0"), ('and ended"', "1")]


def test_a_label_that_could_name_a_column_does_not_make_a_header(read):
    assert len(read("a.csv", "who is it,question\nit is me,answer\nis it you,question\n").sentences) == 3
    assert len(read("a.csv", "it is me,answer\nwho is it,question\nit is you,answer\n").sentences) == 3


def test_sentences_without_spaces_are_not_taken_for_words(read):
    corpus = read("a.tsv", "这部电影非常好看\t1\n我一点也不喜欢它\t0\n")
    assert corpus.labelled("label").level == "sentence"


def test_unnamed_columns_are_ambiguous_until_columns_names_them(read, pairs):
    text = "1,a fine film,good\n2,a dull film,bad\n3,so good,good\n"
    with pytest.raises(VinfoError, match="ambiguous.*all 3 columns in order with --columns"):
        read("a.csv", text)
    corpus = read("a.csv", text, columns="id,text,label")
    assert corpus.tasks == ["label"]
    assert pairs(corpus, "label") == [("a fine film", "good"), ("a dull film", "bad"), ("so good", "good")]


def test_columns_chooses_from_a_header_or_renames_it(read, pairs):
    text = "Premise,Hypothesis,Gold\nit rains hard,it is wet,yes\nit is dry,it rains,no\n"
    with pytest.raises(VinfoError, match="ambiguous. Its header is: premise, hypothesis, gold"):
        read("a.csv", text)
    expected = [("it is wet", "yes"), ("it rains", "no")]
    assert pairs(read("a.csv", text, columns="hypothesis,Gold"), "gold") == expected
    assert pairs(read("a.csv", text, columns="_,text,label"), "label") == expected
    with pytest.raises(VinfoError, match="has 3 columns and --columns names 2"):
        read("a.csv", text, columns="text,label")


TOKENS = [["Al", "'s", '"', "a b"], ["Rome"], ["to", "Rome"]]
TAGS = [["B-PER", "O", "O", "O"], ["B-LOC"], ["O", "B-LOC"]]


@pytest.mark.parametrize("write", [list, json.dumps, np.array])
@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_token_lists_are_read_as_python_json_or_numpy_print_them(read, write, name):
    frame = pd.DataFrame({"tokens": map(write, TOKENS), "ner_tags": map(write, TAGS)})
    corpus = read(name, frame.to_csv(sep="," if name == "a.csv" else "\t"))
    assert corpus.sentences == TOKENS
    assert corpus.labelled("ner_tags").labels.tolist() == sum(TAGS, [])


def test_tags_may_be_separated_by_spaces(read, pairs):
    corpus = read("a.csv", "text,tags\nto Rome,O B-LOC\nAl,B-PER\n")
    assert pairs(corpus, "tags") == [("to", "O"), ("Rome", "B-LOC"), ("Al", "B-PER")]


def test_entity_tags_separated_by_spaces_may_have_any_name(read, pairs):
    corpus = read("a.csv", "text,entities\ngo to Rome,O O B-LOC\n")
    assert pairs(corpus, "entities") == [("go", "O"), ("to", "O"), ("Rome", "B-LOC")]


def test_json_values_become_labels_and_gaps_are_left_out(read, pairs):
    lines = [
        '{"id": 1, "text": "x", "tokens": ["a", 7], "tags": [3, -100], "y": 1.0, "spans": [[0, 1]], "m": {}}',
        '{"id": 2, "text": "x", "tokens": ["\\ud83d"], "tags": [null], "y": true, "spans": []}',
        '{"id": 3, "text": "x", "tokens": ["c"], "tags": null, "y": NaN, "spans": []}',
    ]
    corpus = read("a.jsonl", "\n".join(lines), columns="tokens,tags,y,spans,m")
    assert corpus.tasks == ["tags", "y"]
    assert pairs(corpus, "tags") == [("a", "3")]
    assert pairs(corpus, "y") == [("a 7", "1"), ("\ufffd", "true")]


def test_whole_numbers_are_the_same_labels_with_or_without_a_gap(read, pairs):
    text = pd.DataFrame({"text": ["a b", "c d", "e f"], "label": [1, None, 0]}).to_csv()
    assert "1.0" in text and pairs(read("a.csv", text), "label") == [("a b", "1"), ("e f", "0")]


@pytest.mark.parametrize("labels", [("good", "Good"), ("1", "1.0"), ("caf\u00e9", "cafe\u0301")])
def test_two_spellings_of_a_label_are_one_class(read, labels):
    corpus = read("a.csv", "text,label\na b,{}\nc d,{}\n".format(*labels))
    assert tuple(corpus.labelled("label").labels) == labels[:1] * 2


def test_rows_without_text_are_left_out_with_their_labels(read, pairs):
    with pytest.warns(VinfoWarning, match="left out 1 with no text, the first at line 3"):
        corpus = read("a.csv", "text,label\na b,x\n,y\nc d,\ne f,z\n")
    assert pairs(corpus, "label") == [("a b", "x"), ("e f", "z")]
    assert corpus.labelled("label").unlabelled == 1


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "text,label\na b,1\nwell, no,0\n", "line 3: 3 columns .* quotation marks"),
        ("a.csv", 'text,label\n"a\nb",1\n"open,0\nc d,1\n', "line 4: a quotation mark"),
        ("a.csv", "text,label\na b,1\nc d\n", "line 3: 1 column"),
        ("a.csv", "text,label,label\na b,1,2\n", "two columns named label"),
        ("a.csv", "text,label\n", "holds no sentences"),
        ("a.csv", "tokens,tags\n['a'],['O']\n['a' ... 'z'],['O']\n", "line 3: .* neither text nor a list"),
        ("a.csv", "text,tags\na b,O O\nc d,O O\ne f,O\n", "line 4: 2 words but 1 label"),
        ("a.jsonl", '{"tokens": ["a", "b"], "tags": ["O"]}', "line 1: 2 words but 1 label"),
        ("a.json", '[{"tokens": ["a"], "tags": ["O"]}, {"tokens": ["a"], "tags": "O"}]', "record 2"),
        ("a.jsonl", '{"text": "a", "label": 1}\n{"text": "b", ', "line 2: not JSON"),
        ("a.tsv", "tokens\tlabel\n[a, b]\t1\n[c, d]\t0\n", "line 2: .* neither text nor a list"),
        ("a.jsonl", '{"text": "a", "label": 1}\n[1]', "line 2: not an object"),
        ("a.json", '{"text": ["a b", "c d"], "label": "x"}', "is a list of texts"),
        ("a.json", "[]", "not an object"),
        ("a.jsonl", '{"a": "x y", "b": "y z"}', "ambiguous"),
        pytest.param("a.jsonl", '{"text": ' + "[" * 900_000, "nested too deeply", id="nested"),
    ],
)
def test_a_faulty_record_is_named(read, name, text, message):
    with pytest.raises(VinfoError, match=message):
        read(name, text)


TEXT = st.text(st.sampled_from("ab ,;|\"'\n#\\[]é"), min_size=1, max_size=12).map("x{}".format)
RECORDS = st.lists(
    st.tuples(TEXT, st.sampled_from(["NA", "null", "yes", "=1", 'a"b'])), min_size=1, max_size=6
)


@settings(max_examples=100)
@given(RECORDS, st.sampled_from(",;\t"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_whatever_the_csv_module_writes_comes_back(read, pairs, rows, separator, quoting):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, quoting=quoting).writerows([("text", "label"), *rows])
    expected = [(" ".join(text.split()), label) for text, label in rows]
    assert pairs(read("a.csv", buffer.getvalue()), "label") == expected


def test_the_summary_counts_classes_as_a_study_does(read):
    corpus = read("a.csv", "text,label\na fine film,good\na dull film,bad\na warm film,Good\nno plot,bad\n")
    assert summarise(corpus)["tasks"] == {"label": 2} and len(set(corpus.labelled("label").labels)) == 2
