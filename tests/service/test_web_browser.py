"""The web page in headless Chromium, against a real server that has a token."""

import re
import shutil
from pathlib import Path

import pytest
from processes import PATIENCE, Server, missing, until

import q3dist

pytestmark = pytest.mark.integration

EXAMPLE = Path(__file__).parents[2] / "examples" / "questionnaire.csv"
TOKEN = "open-sesame"
STUDY = {"items": 6, "n": 300, "categories": 2, "targeting": 0.5}
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        missing("Playwright is not installed: see the `integration` extra.")
    if not (chromium := shutil.which("chromium")):
        missing("There is no `chromium` on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture(scope="module")
def expect(browser):
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE * 1000)
    return expect


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    started = Server(tmp_path_factory.mktemp("site"), token=TOKEN, max_body_bytes=1_000_000)
    yield started
    started.stop()


@pytest.fixture
def new_page(browser, site):
    """Opens tabs. None may break the policy, throw, leave the site or put the token in a URL."""
    context = browser.new_context(base_url=site.url)
    faults, urls = [], []
    context.on("weberror", lambda event: faults.append(event.error))
    context.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    context.on("request", lambda request: urls.append(request.url))
    yield context.new_page
    context.close()
    assert faults == []
    assert all(url.removeprefix("blob:").startswith(site.url) for url in urls)
    assert TOKEN not in " ".join(urls) + site.log()


@pytest.fixture
def page(new_page):
    """A phone's tab that has the token."""
    page = new_page()
    page.set_viewport_size({"width": 360, "height": 740})
    page.add_init_script(f"if (top === self) sessionStorage.setItem('q3dist-token', '{TOKEN}')")
    return page


def link(**changes):
    return "/?" + "&".join(f"{name}={value}" for name, value in (STUDY | changes).items())


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def choose(page, content, name="study.csv"):
    page.set_input_files("#file", {"name": name, "mimeType": "text/csv", "buffer": content})


def test_calculator_by_keyboard_with_a_token_and_a_shared_link(new_page, expect):
    page = new_page()
    page.goto("/")
    for key in "Tab", "Enter", "Tab":  # the skip link, then the first field
        page.keyboard.press(key)
    for typed in "6", "1,200", "2", "0,5":
        page.keyboard.type(typed)
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")

    expect(page.get_by_label("Access token", exact=True)).to_be_focused()
    page.keyboard.type("wrong\n")
    expect(page.get_by_text("did not accept that token")).to_be_visible()
    page.fill("#token", TOKEN)
    page.keyboard.press("Enter")

    local = q3dist.critical_value(**STUDY | {"n": 1200})
    expect(page.locator("#value")).to_have_text(f"{local.value:.3f}")
    expect(page.locator("#range")).to_contain_text("{:.3f} to {:.3f}".format(*local.range))
    expect(page.locator("#chart .band").first).to_be_visible()
    assert page.locator("#assumptions li").count() == len(local.assumptions)

    other = new_page()
    other.goto(page.url)
    other.fill("#token", TOKEN)
    press(other, "Continue")
    expect(other.locator("#value")).to_have_text(f"{local.value:.3f}")


def test_verdict_waits_for_the_conventions_and_errors_name_fields(page, expect):
    page.goto(link(observed=0.6))
    expect(page.locator("#verdict")).to_contain_text(re.compile("No verdict yet.*“Residuals”"))
    for field, value in ("residuals", "raw"), ("extremes", "keep"), ("estimator", "wle"):
        page.select_option(f"#{field}", value)
    press(page, "Calculate")
    expect(page.locator("#verdict strong")).to_have_text("Local dependence")
    assert fits_the_screen(page)

    page.fill("#observed", "-0.5")
    press(page, "Calculate")
    expect(page.locator("#problem")).to_contain_text("Observed value must be a number from 0 to 2")
    expect(page.locator("#answer")).to_be_hidden()
    page.fill("#items", "2.5")
    press(page, "Calculate")
    expect(page.locator("#items")).to_be_focused()
    expect(page.locator("#items-problem")).to_contain_text("whole number from 3")


def test_off_the_grid_only_a_press_starts_jobs_and_one_at_a_time(page, site, expect):
    open_jobs, counts = set(), []

    def note(response):
        if response.status == 202:
            open_jobs.add(response.headers["location"])
            waiting = (site.http.get(job).json()["status"] for job in open_jobs)
            counts.append(sum(status in ("queued", "running") for status in waiting))

    page.on("response", note)
    page.goto(link(items=4, extremes="drop"))
    expect(page.locator("#note")).to_contain_text("Press Calculate")
    assert not open_jobs

    press(page, "Calculate")
    local = q3dist.critical_value(**STUDY | {"items": 4}, extremes="drop")
    expect(page.locator("#value")).to_have_text(f"{local.value:.3f}")
    assert len(open_jobs) == 1

    press(page, "Simulate the curve")
    expect(page.locator("#curve-values tbody tr")).to_have_count(8)
    assert len(open_jobs) == 8
    assert max(counts) <= 1


def test_cancelling_gives_up_the_job(page, site, expect):
    page.goto(link(items=200, n=20_000))
    expect(page.locator("#note")).to_be_visible()
    with page.expect_response(lambda response: response.status == 202) as accepted:
        press(page, "Calculate")
    job = accepted.value.headers["location"]
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        press(page, "Cancel")
    expect(page.locator("#note")).to_contain_text("cancelled")
    assert site.http.get(job).json()["status"] == "cancelled"


def test_upload_from_a_messy_file_to_a_saved_report(page, expect, tmp_path):
    markup = "<img src=x onerror=alert(1)>"
    names, *rows = (line.split(",") for line in EXAMPLE.read_text().splitlines())
    names[-1] = markup
    for number, row in enumerate(rows):
        row[5] = row[5] and str(3 - int(row[5]))
        row[1] = "9" if number % 50 == 0 else row[1]
        row.append(str(40 + number % 45))
    file = tmp_path / "study.csv"
    file.write_text("\n".join(";".join(row) for row in [[*names, "age"], *rows]))

    page.goto("/analyze")
    page.set_input_files("#file", file)
    reading = page.locator("#reading")
    expect(reading).to_contain_text("“Missing codes: 9”")
    expect(page.get_by_label("age is an item")).not_to_be_checked()
    expect(page.get_by_role("rowheader", name=markup)).to_be_visible()
    page.get_by_label("Missing codes").fill("9")
    expect(reading).to_contain_text("eat runs against the other items")
    page.get_by_label("eat is reversed").check()
    press(page, "In blocks of")
    assert fits_the_screen(page)
    page.get_by_text("Options").click()
    page.get_by_label("Replicates").fill("500")
    press(page, "Analyze")

    local = q3dist.analyze(
        file, items=names[1:], missing=9, reverse="eat", testlets=4, replicates=500
    )
    report = page.frame_locator("iframe").locator("body")
    for test in local.q3_star, local.clusters.test:
        expect(report).to_contain_text(f"{test.critical_value:.3f}")
    expect(report).to_contain_text(markup)
    assert "--" not in report.inner_text()
    until(lambda: report.locator("img").first.evaluate("image => image.naturalWidth"))
    until(lambda: report.evaluate("() => document.documentElement.scrollHeight <= innerHeight"))
    assert fits_the_screen(page)

    with page.expect_download() as saved:
        page.get_by_role("link", name="Save report").click()
    assert saved.value.suggested_filename == "study-q3dist.html"
    assert f"{local.q3_star.critical_value:.3f}" in saved.value.path().read_text("utf-8")


def test_upload_explains_bad_files_and_can_be_cancelled(page, site, expect):
    page.goto("/analyze")
    choose(page, b"0" * 1_000_001)
    expect(page.locator("#file-problem")).to_contain_text("over the limit of 1 MB")
    choose(page, b"not a workbook", "study.xlsx")
    expect(page.locator("#file-problem")).to_contain_text("study.xlsx is damaged")

    choose(page, EXAMPLE.read_bytes())
    expect(page.locator("#reading")).to_contain_text("400 persons and 12 items")
    page.get_by_text("Options").click()
    page.get_by_label("Replicates").fill("3,000,000")
    press(page, "Analyze")
    expect(page.locator("#working progress[value]")).to_be_visible()
    (running,) = (each for each in site.family() if "analysis" in each.cmdline())
    page.keyboard.press("Enter")  # Cancel has the focus
    expect(page.locator("#note")).to_contain_text("cancelled")
    expect(page.locator("#start")).to_be_enabled()
    until(lambda: not running.is_running(), "the analysis to stop", seconds=10)
