"""However a clean table is saved, it gives the same scores."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from q3dist import read_responses
from q3dist.formats.sources import Upload


@st.composite
def scores(draw):
    """Scores with -1 for missing. The first rows use every category and link all items."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    top, shape = draw(st.integers(1, 6)), (draw(st.integers(20, 60)), draw(st.integers(3, 12)))
    values = rng.binomial(top, rng.beta(2, 2, size=(shape[0], 1)), size=shape)
    values[: top + 1] = np.arange(top + 1)[:, None]
    values[top + 1 :, 1:][rng.random(shape)[top + 1 :, 1:] < draw(st.sampled_from([0, 0.1]))] = -1
    return values


def frame_of(values, lowest=0):
    return pd.DataFrame(np.where(values < 0, np.nan, values + lowest)).add_prefix("Frågor")


@settings(max_examples=120)
@given(
    values=scores(),
    lowest=st.sampled_from([0, 1]),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", "|."]),
    number=st.sampled_from(["%.0f", "%.1f", "%.2f", " %.0f "]),
    blank=st.sampled_from(["", "NA", ".", " ", "#N/A"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from(["", "\n", "Survey of 2024: wave 2\n\n"]),
    foot=st.sampled_from(["", "\n\n", "\nSource: our study\n"]),
    header=st.booleans(),
    index=st.booleans(),
    margin=st.integers(0, 2),
)
def test_text_files(
    values,
    lowest,
    marks,
    number,
    blank,
    quoting,
    line_end,
    encoding,
    title,
    foot,
    header,
    index,
    margin,
):
    frame = frame_of(values, lowest)
    text = frame.to_csv(
        sep=marks[0],
        decimal=marks[1],
        float_format=number,
        na_rep=blank,
        quoting=quoting,
        header=header,
        index=index,
        lineterminator="\n",
    )
    text = title + text.replace("\n", marks[0] * margin + "\n") + foot
    found = read_responses(Upload("data.csv", text.replace("\n", line_end).encode(encoding)))
    assert np.array_equal(found.scores, values)
    assert not header or found.items == tuple(frame)


@given(scores(), st.integers(0, 3), st.integers(0, 3), st.booleans(), st.booleans())
def test_workbooks(values, top, left, header, index):
    with pd.ExcelWriter(book := io.BytesIO(), engine="xlsxwriter") as writer:
        writer.book.add_worksheet("blank")
        frame_of(values).to_excel(writer, startrow=top, startcol=left, header=header, index=index)
        if top:
            writer.sheets["Sheet1"].write(0, 0, "Our survey")
    assert np.array_equal(read_responses(Upload("data.xlsx", book.getvalue())).scores, values)


@given(scores(), st.sampled_from(["float32", "Int8", "object", "category", "string"]))
def test_frames_and_arrays(values, dtype):
    frame = frame_of(values)
    assert np.array_equal(read_responses(frame.astype(dtype)).scores, values)
    assert np.array_equal(read_responses(frame.to_numpy()).scores, values)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [("cp1251", "сон,боль,силы"), ("cp932", "睡眠,表示,ポイント"), ("mac_roman", "è,ç,ê")],
)
def test_other_encodings_keep_the_scores(scale, encoding, names):
    frame = scale(np.random.default_rng(0), 100, [3] * 3).set_axis(names.split(","), axis=1)
    upload = Upload("data.csv", frame.to_csv(index=False).encode(encoding))
    assert np.array_equal(read_responses(upload).scores, frame)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_is_in_the_last_row(scale, encoding):
    frame = scale(np.random.default_rng(0), 30_000, [3] * 3)
    frame.index = pd.Index([*map("P{}".format, frame.index[1:]), "Jörg"], name="id")
    assert read_responses(Upload("data.csv", frame.to_csv().encode(encoding))).rows[-1] == "Jörg"


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC, csv.QUOTE_ALL])
def test_large_files_with_quotes(scale, quoting):
    frame = scale(np.random.default_rng(0), 100_000, [3] * 6)
    text = frame.assign(note="fine, thanks", site="007").to_csv(quoting=quoting)
    found = read_responses(Upload("data.csv", text.encode()))
    assert np.array_equal(found.scores, frame)
    assert found.other_columns["site"].text(0) == "007"
