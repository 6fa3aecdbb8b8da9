import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.sheets import read_sheet, write_csv


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("sheets") / "table.csv"


def read(path, text):
    path.write_bytes(text.encode())
    return read_sheet(path, ["t_s", "r"])


CELL = st.text(st.sampled_from('ab é,;"\n\t|1'), min_size=1).filter(lambda text: text == text.strip())


@given(
    st.lists(st.tuples(CELL, CELL)), st.sampled_from(",;\t|"), st.sampled_from(["", "\ufeff", "Title\n\n"])
)
def test_any_text_survives_any_separator(path, rows, separator, above):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([(" T_s", "R "), (), *rows, ("", "")])
    sheet = read(path, above + text.getvalue())
    assert list(zip(sheet.text("t_s"), sheet.text("r"), strict=True)) == rows


@given(st.binary(max_size=200))
def test_rubbish_gets_a_sentence_or_a_table(path, data):
    path.write_bytes(b"t_s,r\n" + data)
    try:
        assert len(read_sheet(path, ["t_s", "r"]).numbers("r")) <= len(data)
    except PulseboothError as error:
        assert str(path) in str(error)


def test_decimal_commas_and_missing_values_are_read(path):
    assert np.array_equal(read(path, "t_s;r\n0;1,5\n1;NA\n2;\n").numbers("r"), [1.5, np.nan, np.nan], True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("t_s;r\n0;1,234\n", "row 2, column r: '1,234'"),
        ("t_s,r\n\n0,x\n", "row 3, column r: 'x'"),
        ("t_s,r\n0,1,5\n", "row 2: more cells"),
        ("t_s;red\n0;1\n", "t_s, r; it has t_s, red"),
        ("My data;;\nTime;Red light\n", "it has Time, Red light"),
        ('t_s,r,note\n0,1,"open\n1,2,b\n', "row 2, column note: it runs on"),
        ("t_s,r,R\n", "two columns named r"),
    ],
)
def test_what_cannot_be_read_for_certain_is_named(path, text, cause):
    with pytest.raises(PulseboothError, match=cause):
        read(path, text).numbers("r")


def test_written_text_cannot_run_as_a_formula(path):
    write_csv(path, ["a", "b", "c"], [["=1+1", -2.5, float("nan")]])
    assert path.read_text() == "a,b,c\n'=1+1,-2.5,\n"
