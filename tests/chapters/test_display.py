import base64
import io

import matplotlib.pyplot as plt
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from PIL import Image

from vinfo.chapters import literal, rounded, say, show


@pytest.fixture
def outputs(monkeypatch):
    shown = []
    monkeypatch.setattr("IPython.display.display", lambda data, **options: shown.append((data, options)))
    return shown


def test_indented_prose_is_not_taken_for_a_code_block(outputs):
    say("""
        One
        two.
    """)
    assert outputs[0][0]["text/markdown"].strip() == "One\ntwo."


def test_a_figure_drawn_for_a_dark_page_still_gets_an_opaque_white_ground(outputs):
    with plt.rc_context({"savefig.transparent": True}):
        figure, _ = plt.subplots(figsize=(2, 1))
        show(figure, caption="Caption.", alt="Alt.")
    (image, options), (caption, _) = outputs
    assert Image.open(io.BytesIO(base64.b64decode(image["image/png"]))).getpixel((0, 0)) == (255,) * 4
    assert (options["metadata"]["image/png"]["alt"], caption["text/markdown"]) == ("Alt.", "Caption.")
    assert not plt.fignum_exists(figure.number)


@given(st.text("`$*_<>[]()\\{}a \n", min_size=1).filter(str.strip))
def test_a_users_text_stays_text(text):
    tokens = MarkdownIt().parse(f"A {literal(text)}")[1].children
    assert [(token.type, token.content) for token in tokens[1:]] == [("code_inline", " ".join(text.split()))]


def test_a_rounded_table_has_blanks_for_what_is_missing_and_no_negative_zero():
    table = pd.DataFrame({"bits": [1234.5, float("nan"), -0.001]})
    assert list(rounded(table, 2)["bits"]) == ["1,234.50", "", "0.00"]
