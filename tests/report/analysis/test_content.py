import numpy as np
import pytest

import q3dist
from q3dist.report.html import render_report


def test_the_report_shows_the_results_numbers(analysis, page_of):
    page, star = page_of(analysis), analysis.q3_star
    assert "Local dependence in 2 pairs of items" in page.text
    assert f"{star.critical_value:.3f} ± {star.error:.4f}" in page.text
    legend = {f"critical {star.critical_value:.3f}", f"observed {star.observed:.3f}"}
    assert any(legend <= texts for texts in page.figure_texts())


def test_the_methods_state_what_was_done(frame, analysis):
    usual = analysis.methods_text()
    for phrase in ("499 data sets", "seed 7", "raw residuals", "including persons", "2 testlets"):
        assert phrase in usual
    assert f"q3dist {q3dist.__version__}" in usual
    other = q3dist.analyze(
        frame, residuals="standardized", extremes="drop", generator="plugin", replicates=99,
        alpha=0.1, confirm=False, workers=1,
    ).methods_text()  # fmt: skip
    extreme = frame.sum(axis=1).isin([0, frame.shape[1]]).sum()
    for phrase in ("standardized", f"the {extreme} persons", "estimated person locations", "= 0.1"):
        assert phrase in other
    assert "retested" not in other
    assert "testlet" not in other


def test_a_bank_of_600_items_gives_a_small_page(simulate, page_of):
    persons = 1_500
    bank = simulate(persons, [f"Q{number}" for number in range(600)]).to_numpy(float, copy=True)
    bank[(np.arange(600) - np.arange(persons)[:, None] % 15 * 40) % 600 >= 60] = np.nan
    html = render_report(q3dist.analyze(bank, replicates=19, confirm=False, workers=1))
    assert len(html) < 1_500_000
    assert any("untested" in texts for texts in page_of(html).figure_texts())


@pytest.mark.parametrize("seed", range(4))
def test_tiny_sparse_data_still_give_a_report(seed, page_of):
    rng = np.random.default_rng(seed)
    scores = (rng.random((22, 3 + seed % 2)) < [0.5, 0.1, 0.9, 0.5][: 3 + seed % 2]).astype(float)
    scores[:2] = [[0], [1]]
    scores[:, 0] *= 1 + seed // 2  # an unused middle category
    result = q3dist.analyze(scores, replicates=19, workers=1)
    page = page_of(result)
    assert " nan" not in page.text
    assert "inf " not in page.text
    assert len(result.table("pairs")) == len(result.pairs)
