import numpy as np
import pandas as pd
import pytest

from q3dist.formats.estimates.items import read_items
from q3dist.formats.estimates.persons import read_persons

THRESHOLDS = [[-1.5, 0.25], [0.5], [-0.25, 1.0]]


def read_thresholds(source):
    return read_items(source).thresholds


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "estimates.csv").write_text(text, encoding="utf-8")
        return tmp_path / "estimates.csv"

    return save


@pytest.mark.parametrize(
    "text",
    [
        "-1.5,0.25\n0.5,\n-0.25,1\n",
        "item,tau1,tau2\na,-1.5,0.25\nb,0.5,NA\nc,-0.25,1\n",
        "Thresholds\n\nItem;Step 1;Step 2\n7;-1,5;0,25\n8;0,5;\n\n9;-0,25;1\n",
        ",0,1\n0,-1.5,0.25\n1,0.5,\n2,-0.25,1.0\n",
        "tau2,item,tau1\n0.25,a,-1.5\n,b,0.5\n1,c,-0.25\n",
        "item,Location,SE,Thr1,Thr2\na,-0.625,.1,-0.875,0.875\nb,0.5,.1,0,\nc,0.375,.1,-0.625,0.625\n",
        ",Location,Threshold 1,Threshold 2\na,-0.625,-1.5,0.25\nb,0.5,0.5,NA\nc,0.375,-0.25,1\n",
        "item,tau2,tau1\n-,logits,logits\na,0.25,-1.5\nb,,0.5\nc,1,-0.25\n```\n",
        "tau2,tau1,\n0.25,-1.5,1\n,0.5,2\n1,-0.25,3\n",
        "0,1\n-1.5,0.25\n0.5,\n-0.25,1.0\n",
        '"","b1","b2"\n"1",-1.5,0.25\n"2",0.5,NA\n"3",-0.25,1\n',
    ],
)
def test_thresholds_as_programs_save_them(saved, text):
    assert [row.tolist() for row in read_thresholds(saved(text))] == THRESHOLDS


def test_thresholds_in_memory():
    frame = pd.DataFrame(map(pd.Series, THRESHOLDS))
    for table in THRESHOLDS, frame, frame.to_numpy():
        assert [row.tolist() for row in read_thresholds(table)] == THRESHOLDS
    assert np.concatenate(read_thresholds(np.array([0.0, 1.0, 2.0]))).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "text",
    ["0.5\n-1\n2\n", "theta\n0.5\n-1\nNA\n2\n", "ID,score,WLE,SE\n9,3,0.5,1\n4,1,-1,1\n7,5,2,1\n"],
)
def test_persons(saved, text):
    assert read_persons(saved(text)).locations.tolist() == [0.5, -1, 2]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("item,location,tau1,tau2\na,0.5,-1,2\nb,0.1,-1,2\nc,0,-1,2\n", "location, tau1, tau2"),
        ("item,location,lower,upper\na,0.5,0,1\nb,0,-1,1\nc,1,0,2\n", "location, lower, upper"),
        ("item,a1,d,g,u\na,1.2,0.5,0,1\nb,1,0,0,1\nc,1,1,0,1\n", "a1 is not 1"),
        ("item,a,b,g,u\na,1,0.5,0.2,1\nb,1,0,0,1\nc,1,1,0,1\n", "g is not 0"),
        ("item,a1,d1,d2\na,1,1,0.5\nb,1,1,0\nc,1,2,1\n", "only itemtype"),
        ("1,0.5,0,1\n1,-0.2,0,1\n1,0.1,0,1\n", "without headings"),
        ("item,d\na,0.5\nb,0\nc,1\n", "Give difficulties"),
        (",Cat1,Cat2\na,0.5,1\nb,0,1\nc,1,2\n", "Thurstonian"),
        ("1,-1.5\n2,0.5\n3,0.7\n", "counts up"),
        ("item,b1,b2\na,,1\nb,0,1\nc,0,1\n", "item 1 has an empty cell"),
        ("item,b\na,0.5\nb,high\nc,1\n", "'high' in row 3"),
        ("item,b\na,#DIV/0!\nb,0\nc,1\n", "'#DIV/0!' in row 2"),
        ("item,b\na,0.5\nb,1\nc,1\nTotal,2.5\n", "row 5 is a 'Total' row"),
        ("item,b\n", "no numbers"),
    ],
)
def test_doubtful_thresholds_are_refused(saved, text, named):
    with pytest.raises(ValueError, match=named):
        read_thresholds(saved(text))
