import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from q3dist import InputError
from q3dist.formats.matrix.reader import read_matrix
from q3dist.formats.sources import Upload

NAMES = ("A", "B", "C", "D")
PAIRS = [-0.1, -0.2, -0.3, -0.4, 0.05, -0.6]  # AB AC AD BC BD CD
SQUARE = ",A,B,C,D\nA,1,-.1,-.2,-.3\nB,-.1,1,-.4,.05\nC,-.2,-.4,1,-.6\nD,-.3,.05,-.6,1\n"
LIST = "item1,item2,Q3\nA,B,-.1\nA,C,-.2\nA,D,-.3\nB,C,-.4\nB,D,.05\nC,D,-.6\n"


def read(text):
    return read_matrix(Upload("q3.txt", text.encode()))


def pairs_of(matrix):
    return matrix.q3[np.triu_indices(len(matrix.items), 1)].tolist()


@pytest.mark.parametrize(
    "text",
    [
        SQUARE,
        "Residual correlations\n\n" + SQUARE + "\nNote. N = 300\n",
        SQUARE.replace(",", ";").replace(".", "0,"),
        SQUARE.replace(",1", ",NA"),
        SQUARE.replace(",1", ",\u2014").replace("-", "\u2212").replace(".05", ".05*"),
        SQUARE.replace(",", "   "),
        SQUARE.replace(",", " ").lstrip(),
        "A,B,C,D\n1,-.1,-.2,-.3\n-.1,1,-.4,.05\n-.2,-.4,1,-.6\n-.3,.05,-.6,1",
        ",A,B,C,D\nA,1,0,0,0\nB,-.1,1,0,0\nC,-.2,-.4,1,0\nD,-.3,.05,-.6,1",
        ",A,B,C,D\nA,,,,\nB,-.1,,,\nC,-.2,-.4,,\nD,-.3,.05,-.6,",
        ",A,B,C\nB,-.1\nC,-.2,-.4\nD,-.3,.05,-.6",
        ",B,C,D\nA,-.1,-.2,-.3\nB,,-.4,.05\nC,,,-.6",
        "Item A B C D\nA 1 -.1 -.2 -.3\nB 1 -.4 .05\nC 1 -.6\nD 1",
        SQUARE.replace("\n", ",checked\n"),
        "A,B,C,D,\n1,,,,A\n-.1,1,,,B\n-.2,-.4,1,,C\n-.3,.05,-.6,1,D",
        LIST,
        LIST + "B,A,-.1\nA,A,1\n",
        "Largest, first\n" + LIST.replace(",", "\t"),
        "Correlation,No,Item,No,Item\n-.1,1,A,2,B\n-.2,1,A,3,C\n-.3,1,A,4,D\n-.4,2,B,3,C\n"
        ".05,2,B,4,D\n-.6,3,C,4,D",
        "item1 item2 aQ3 Q3 p\n1 A B .1 -.1 .5\n2 A C .0 -.2 .5\n3 A D .2 -.3 .5\n"
        "4 B C .1 -.4 .5\n5 B D .3 .05 .5\n6 C D .1 -.6 .5",
    ],
)
def test_each_form_gives_the_same_matrix(text):
    matrix = read(text)
    assert (matrix.items, pairs_of(matrix)) == (NAMES, PAIRS)
    assert np.array_equal(matrix.q3, matrix.q3.T, equal_nan=True)


@given(
    size=st.integers(3, 9),
    seed=st.integers(0, 99),
    shape=st.sampled_from(["square", "lower", "upper"]),
    diagonal=st.sampled_from(["1", "1.00", "", "NA"]),
    labels=st.sampled_from(["item {}", "{}", "{}. Some words", None]),
    separator=st.sampled_from(",\t; "),
)
def test_a_written_matrix_reads_back(size, seed, shape, diagonal, labels, separator):
    values = np.random.default_rng(seed).uniform(-0.5, 0.5, (size, size)).round(2)
    values = np.triu(values, 1) + np.triu(values, 1).T
    names = [labels.format(at + 1) if labels else "" for at in range(size)]
    lines = [["Item", *map(str, range(1, size + 1))]]
    for row in range(size):
        shown = {"square": range(size), "lower": range(row), "upper": range(row, size)}[shape]
        cells = [f"{values[row, at]:.2f}" if at in shown else "" for at in range(size)]
        cells[row] = diagonal
        lines.append([names[row], *cells])
    matrix = read("\n".join(separator.join(line) for line in lines))
    assert pairs_of(matrix) == values[np.triu_indices(size, 1)].tolist()
    if labels:
        assert list(matrix.items) == names


def test_an_item_called_total_is_no_summary():
    assert read("A,1\nB,.2,1\nC,.1,-.3,1\nTotal,.1,.2,.3,1\n").items == ("A", "B", "C", "Total")


def test_frames_and_arrays():
    q3 = read(SQUARE).q3
    frame = pd.DataFrame(q3, NAMES, NAMES)
    long = frame.stack().reset_index()
    for source in (frame, frame.reset_index(drop=True), long):
        assert (read_matrix(source).items, pairs_of(read_matrix(source))) == (NAMES, PAIRS)
    for source in (q3, np.nan_to_num(q3, nan=1), np.tril(q3, -1), pd.DataFrame(q3), q3.tolist()):
        assert pairs_of(read_matrix(source)) == PAIRS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SQUARE.replace("B,-.1", "B,-.7"), "not symmetric: A with B"),
        (SQUARE.replace(".05", "NA"), "Row 3 ends in 3 correlations"),
        (SQUARE.replace("C,-.2", "C,-2.2"), "Row 4"),
        (SQUARE.replace(",1", ",.8"), "diagonal"),
        (SQUARE + "\nAgain\n" + SQUARE, "one matrix"),
        (",A,B,C,D\nA,1\nB,-.1,1\nC,-.2,-.4,1\nD,-.3,.05,-.6,l", "Row 5: 'l' is not"),
        (",A,B,C,D\nA,1\nB,-.1,1\nC,-.2,-.4,1", "header names more items"),
        (LIST.replace("B,D,.05\n", ""), "lacks 1 of its pairs, such as B with D"),
        (LIST.replace(".05", "NA"), "lacks 1 of its pairs"),
        (LIST.replace(".05", "5"), "Row 6: '5' is not"),
        (LIST + "A,E,NA\n", "no correlation for A with E"),
        (LIST + "B,A,.3\n", "second, other value"),
        ("a,b,x,y\nA,B,.1,.2\nA,C,.1,.2\nB,C,.1,.2", "headed Q3"),
        ("1,.3\n.3,1", "number of items"),
        ("no numbers here", "Found no Q3 matrix"),
        ("a,b,c\n0,1,1\n1,0,1\n1,1,0", "responses"),
        ("a,b,c\n" + "0,1,1\n1,0,0\n" * 20, "responses"),
    ],
)
def test_a_faulty_matrix_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        read(text)
