"""The upload page in headless Chromium, against a real server."""

import io
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from processes import until

import q3dist

pytestmark = pytest.mark.integration

EXAMPLE = Path(__file__).parents[2] / "examples" / "questionnaire.csv"


def press(page, name):
    page.get_by_role("button", name=name).click()


def choose(page, content, name="study.csv"):
    page.set_input_files("#file", {"name": name, "mimeType": "text/csv", "buffer": content})


def rasch_rows(names, top=1, persons=300):
    random = np.random.default_rng(1)
    trait = random.normal(0, 1.5, (persons, 1))
    steps = np.arange(top) - (top - 1) / 2
    scores = sum(random.logistic(size=(persons, len(names))) < trait + step for step in steps)
    return [list(names), *scores.tolist()]


def as_csv(rows):
    return "\n".join(",".join(map(str, row)) for row in rows).encode()


def set_replicates(page, count):
    page.get_by_text("More options").click()
    page.get_by_label("Replicates").fill(count)


def download(page, name):
    with page.expect_download() as saved:
        page.get_by_role("link", name=name).first.click()
    return saved.value


def test_from_a_messy_file_to_its_reports_and_repaired_data(page, expect, check_screen, tmp_path):
    markup = "<img src=x onerror=alert(1)>"
    names, *rows = (line.split(",") for line in EXAMPLE.read_text("utf-8").splitlines())
    names[-1] = markup
    for number, row in enumerate(rows):
        row[5] = row[5] and str(3 - int(row[5]))
        row[1] = {0: "9", 25: "99"}.get(number % 50, row[1])
        row.append(str(40 + number % 45))
    file = tmp_path / "study.csv"
    file.write_text("\n".join(";".join(row) for row in [[*names, "age"], *rows]), "utf-8")

    page.goto("/analyze")
    check_screen(page)
    page.set_input_files("#file", file)
    reading = page.locator("#reading")
    expect(reading).to_contain_text("“Missing codes: 9")
    expect(page.locator("[data-name=missing]")).to_contain_class("advised")
    expect(page.get_by_label("age is an item")).not_to_be_checked()
    expect(page.get_by_role("rowheader", name=markup)).to_be_visible()
    check_screen(page)
    page.get_by_label("Missing codes").fill("9 99")
    expect(reading).not_to_contain_text("Missing codes")
    press(page, "Use “Items: stand_up")
    press(page, "Use “Reverse: eat”")
    expect(reading).not_to_contain_text("runs against")
    expect(page.get_by_label("eat is reversed")).to_be_checked()
    expect(page.locator("#scores tbody tr").first.locator("td").first).to_have_text("·")
    press(page, "In blocks of")
    set_replicates(page, "300")
    check_screen(page)
    press(page, "Analyze")

    local = q3dist.analyze(
        file, items=names[1:], missing=[9, 99], reverse="eat", testlets=4, replicates=300
    )
    report = page.frame_locator("iframe").locator("body")
    for test in local.q3_star, local.clusters.test:
        expect(report).to_contain_text(f"{test.critical_value:.3f}")
    assert "--" not in report.inner_text()
    until(lambda: report.evaluate("() => document.documentElement.scrollHeight <= innerHeight"))
    conclusion = report.get_by_role("cell", name="dependent").first.bounding_box()
    assert conclusion["x"] + conclusion["width"] <= page.viewport_size["width"]
    check_screen(page)
    check_screen(page.frames[1])

    saved = download(page, "Report HTML")
    assert saved.suggested_filename == "study-analysis-report.html"
    assert f"{local.q3_star.critical_value:.3f}" in saved.path().read_text("utf-8")
    for name, member in ("Word", "word/document.xml"), ("Tables", "xl/workbook.xml"):
        assert member in ZipFile(download(page, name).path()).namelist()
    assert {"heat_map.svg", "heat_map.png"} <= {
        *ZipFile(download(page, "Figures").path()).namelist()
    }

    press(page, "Testlet model")
    expect(report.get_by_role("heading", level=1)).to_contain_text("estlet")
    press(page, "Remedies")
    repaired = pd.read_csv(download(page, "Data:").path())
    assert repaired["id"].astype(str).tolist() == [row[0] for row in rows]
    assert 3 <= repaired.shape[1] - 1 < len(local.reading.items) + 2

    page.go_back()
    expect(page.locator("#start")).to_be_visible()
    page.go_forward()
    expect(report).to_contain_text("emed")
    page.goto("/")
    page.go_back()
    is_kept = page.locator("#results").is_visible() or page.locator("#start").is_visible()
    assert is_kept or page.locator("#file").input_value() == ""


def test_a_file_that_fails_takes_the_old_report_away(page, expect):
    page.goto("/analyze")
    choose(page, as_csv(rasch_rows(["a", "b", "c", "d", "e"])))
    set_replicates(page, "100")
    press(page, "Analyze")
    expect(page.locator("#report")).to_be_visible()
    press(page, "Change file or settings")

    choose(page, b"not a workbook", "study.xlsx")
    expect(page.locator("#file-problem")).to_contain_text("study.xlsx is damaged")
    page.go_forward()
    expect(page.locator("#file-problem")).to_be_visible()
    assert page.locator("iframe, #downloads a").count() == 0
    choose(page, b"0" * 3_000_001)
    expect(page.locator("#file-problem")).to_contain_text("over the limit of 3 MB")


def test_enter_twice_starts_one_run_and_cancel_ends_it(page, site, expect, check_screen):
    runs = []
    page.on("request", lambda request: request.url.endswith("/analysis") and runs.append(request))
    page.goto("/analyze")
    choose(page, EXAMPLE.read_bytes())
    set_replicates(page, "3,000,000")
    page.locator("#start").focus()
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator("#working .percent")).to_contain_text("%")
    assert len(runs) == 1

    (running,) = (each for each in site.family() if "analysis" in each.cmdline())
    press(page, "Cancel")
    expect(page.locator("#outcome")).to_contain_text("Cancelled")
    until(lambda: not running.is_running(), "the analysis to stop", seconds=20)
    check_screen(page)


def test_a_workbook_with_a_cover_lists_its_sheets(page, expect, check_screen):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        book.add_worksheet("Cover").write(0, 0, "A survey")
        for name, persons in ("Spring", 200), ("Autumn", 150):
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rasch_rows(["q1", "q2", "q3", "q4"], persons=persons)):
                sheet.write_row(number, 0, row)
    page.goto("/analyze")
    choose(page, file.getvalue(), "study.xlsx")
    expect(page.locator("#sheet option")).to_contain_text(["Cover", "Spring", "Autumn"])
    check_screen(page)
    page.select_option("#sheet", "Autumn")
    expect(page.locator("#reading")).to_contain_text("150 persons and 4 items")


def test_two_columns_of_one_name_are_ticked_apart(page, expect):
    rows = rasch_rows(["q1", "q2", "q2", "q3", "q4"], top=3)
    page.goto("/analyze")
    choose(page, as_csv(rows))
    twins = page.locator("#columns tbody tr").filter(has_text="q2").get_by_label("is an item")
    twins.first.uncheck()
    expect(page.locator("#reading")).to_contain_text("300 persons and 4 items")
    expect(twins.last).to_be_checked()
    shown = page.locator("#scores tbody td:nth-of-type(2)").all_inner_texts()
    assert shown == [str(row[2]) for row in rows[1:6]]


def test_testlets_are_neither_invented_nor_left_to_fail(page, expect):
    rows = rasch_rows([f"Q{number}" for number in range(1, 9)])
    for row in rows[1:]:
        row[2] = 1  # a constant item keeps its place in a block
    page.goto("/analyze")
    choose(page, as_csv(rows))
    found = page.locator("#testlets-found")
    press(page, "From item names")
    expect(found).to_contain_text("show no groups")
    press(page, "In blocks of")
    expect(found).to_have_text("Testlets: T1 (4 items) and T2 (4 items).", timeout=20_000)

    page.get_by_label("Testlet of Q8").fill("alone")
    expect(page.locator("#testlets-problem")).to_contain_text("two items or more")
    press(page, "Analyze")
    expect(page.locator("#testlets-problem")).to_be_focused()
