import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from q3dist.report.html import render_report


def test_a_report_is_self_contained_and_names_stay_text(result, page_of):
    page = page_of(result)
    assert not page.tags & {"script", "link", "iframe", "a", "i"}
    assert "url(" not in page.text
    assert "person-1" not in page.text
    assert all(address.startswith("data:image/svg+xml;base64,") for address in page.addresses)
    assert all(item in page.text for item in result.reading.items)
    literal = {"<b>$x_1$", "=1+1", "日常生活の動作", r"$\frac{$ & \$", "_hidden"}
    assert any(literal <= texts for texts in page.figure_texts())


def test_threads_render_the_same_page(analysis):
    with ThreadPoolExecutor(3) as threads:
        assert len(set(threads.map(render_report, [analysis] * 3))) == 1


def test_a_notebook_gets_a_fragment(result, page_of):
    page = page_of(result._repr_html_())
    assert {"table", "img"} <= page.tags
    assert not page.tags & {"html", "body", "script", "i"}


def test_every_citation_has_its_reference(result):
    paragraph, _, *references = result.methods_text().split("\n")
    cited = set(re.findall(r"([A-Z]\w+)(?: & \w+| et al\.)?(?:, | \()(\d{4})\)", paragraph))
    assert cited == {re.match(r"(\w+),.*?\((\d{4})\)", work).groups() for work in references}


def test_the_items_wording_stands_beside_their_names(analysis, page_of):
    reading = replace(analysis.reading, item_labels={"_hidden": "I sleep <i>badly</i>"})
    assert "_hidden I sleep <i>badly</i>" in page_of(replace(analysis, reading=reading)).text
