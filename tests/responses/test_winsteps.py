"""Control files, against the same scoring done in NumPy."""

import numpy as np
import pytest

from q3dist import InputError, read_responses
from q3dist.formats.sources import Upload

LABELS = "".join(f"Item {letter} ; a comment\n" for letter in "abcdef")


@pytest.fixture(scope="module")
def codes(scale):
    return scale(np.random.default_rng(0), 150, [3] * 6).to_numpy()


def data_of(codes, alphabet="0123"):
    return "".join(
        f"{n:03} {'FM'[n % 2]} {''.join(alphabet[x] for x in row)}\n" for n, row in enumerate(codes)
    )


def control(keywords, data, beside=(), labels=LABELS):
    head = "; a study\n&INST\nTitle = Test; x=1\nni = 6\nITEM1=7 NAME1=1\n"
    return Upload("test.txt", f"{head}{keywords}\n&END\n{labels}END NAMES\n{data}".encode(), beside)


@pytest.mark.parametrize(
    ("keywords", "alphabet", "expected"),
    [
        ("CODES=0123", "0123", lambda x: x),
        ("CODES=1234 ; from 1", "1234", lambda x: x),
        ("CODES='012'", "0129", lambda x: np.where(x == 3, -1, x)),
        ("codes=012\nMISSING-SCORED=0", "012.", lambda x: x % 3),
        ("", "01xx", lambda x: np.where(x > 1, -1, x)),
        ("CODES=ABCD\nKEY1=DDDCCC", "ABCD", lambda x: x == [3, 3, 3, 2, 2, 2]),
        (
            'CODES="ABC "\nKEY="CCC+\n+BBB"\nNEWSCORE=0000',
            "ABC ",
            lambda x: x == [2, 2, 2, 1, 1, 1],
        ),
        ("CODES=ABCD\nKEY1=CCCCCC\nKEY2=DDDDDD", "ABCD", lambda x: (x - 1).clip(min=0)),
        ("CODES=ABCD\nKEY1=CCCCCC\nKEY2=DDDDDD\nKEYSCR=11", "ABCD", lambda x: x > 1),
        ("CODES=NSOA\nNEWSCORE=011*", "NSOA", lambda x: np.array([0, 1, 1, -1])[x]),
        (
            "CODES=0123\nNEWSCORE=3210\nRESCORE=010001",
            "0123",
            lambda x: np.where([0, 1, 0, 0, 0, 1], 3 - x, x),
        ),
        (
            "CODES=0123\nIREFER=*\n1-5 F\n6 r\n*\nIVALUEF=0112\nIVALUER=0011",
            "0123",
            lambda x: np.where(np.arange(6) < 5, (x + 1) // 2, x // 2),
        ),
        ('XWIDE=2\nCODES=" 8 91011"', [" 8", " 9", "10", "11"], lambda x: x),
        ("CODES=0135\nSTKEEP=No", "0135", lambda x: x),
        ("CODES=0135", "0135", lambda x: np.array([0, 1, 3, 5])[x]),
        ("CODES=0123\nIDELETE=2, 4-6 +5\nPDELETE=1-10", "0123", lambda x: x[10:, [0, 2, 4]]),
        ("CODES=0123\nIDELETE=+2-5", "0123", lambda x: x[:, 1:5]),
    ],
)
def test_scoring_keywords(codes, keywords, alphabet, expected):
    scores = expected(codes).astype(int)
    found = read_responses(control(keywords, data_of(codes, alphabet)))
    assert np.array_equal(found.scores, scores[(scores >= 0).any(axis=1)])


@pytest.mark.parametrize(
    ("keywords", "model"),
    [
        ("CODES=0123", "rating_scale"),
        ("CODES=0123\nGROUPS=0", "partial_credit"),
        ("CODES=0123\nISGROUPS=AAAAAA", "rating_scale"),
        ("CODES=0123\nNEWSCORE=0011\nISGROUPS=AAABBB", None),
    ],
)
def test_the_groups_decide_the_model(codes, keywords, model):
    assert read_responses(control(keywords, data_of(codes))).model == model


@pytest.mark.parametrize(
    "keyword",
    [
        "ISGROUPS=AAABBB",
        "IAFILE=*\n1 0.5\n*",
        "PSELECT=????F",
        "CUTLO=-2",
        "IWEIGHT=w.txt",
        "MODELS=S",
        "DELIMITER=TAB",
        "PAIRED=Y",
        "KEY1=012",
        "NEWSCORE=01",
        "IDELETE=first",
        "EDFILE=e.txt",
    ],
)
def test_what_cannot_be_followed_is_refused_by_name(codes, keyword):
    with pytest.raises(InputError, match=keyword.partition("=")[0] + "="):
        read_responses(control(f"CODES=0123\n{keyword}", data_of(codes)))


def test_labels_person_fields_and_unused_keywords(codes):
    keywords = "CODES=0123\nNAMLEN=3\n@SEX=$S5W1\nUSCALE=10\nITEM=Task\nTFILE=*\n23\n*"
    found = read_responses(control(keywords, "; first class\n" + data_of(codes)))
    assert found.items[0] == "Item a" and list(found.rows[:2]) == [0, 1]
    assert found.column("sex")[:2] == ["F", "M"]
    assert "not used: USCALE, ITEM, TFILE." in " ".join(found.notes)
    wording = "".join(f"How often do you go to place number {n}?\n" for n in range(6))
    found = read_responses(control("CODES=0123", data_of(codes), labels=wording))
    assert found.item_labels["I2"] == "How often do you go to place number 1?"


def test_data_files_beside_the_control_file(codes, tmp_path):
    (tmp_path / "one.dat").write_text(data_of(codes[:70]), encoding="utf-8")
    (tmp_path / "two.dat").write_text(data_of(codes[70:]), encoding="utf-8")
    path = tmp_path / "test.con"
    path.write_bytes(control("CODES=0123\nDATA=C:\\Study\\ONE.dat + two.dat", "").content)
    found = read_responses(path)
    assert np.array_equal(found.scores, codes) and len(found.further_paths) == 2


@pytest.mark.parametrize("keyword", ["DATA=", "KEY1=*", "ILFILE=", "IDELETE=*"])
def test_an_upload_opens_no_path(codes, tmp_path, keyword):
    (path := tmp_path / "data.txt").write_text(data_of(codes), encoding="utf-8")
    with pytest.raises(InputError, match=r"data\.txt\. Upload that file as well"):
        read_responses(control(f"CODES=0123\n{keyword}{path}", data_of(codes)))
    beside = (Upload("data.txt", data_of(codes[:50]).encode()),)
    assert len(read_responses(control(f"CODES=0123\nDATA={path}", "", beside)).scores) == 50
