"""The calculator and the planner in headless Chromium, against a real server with a token."""

import signal
import sys
from pathlib import Path
from urllib.parse import urlencode

import pytest
from processes import until

import q3dist
from q3dist.api.planning import power

pytestmark = pytest.mark.integration

MATRIX = Path(__file__).parents[2] / "examples" / "q3_matrix.csv"
STUDY = {"items": 6, "n": 300, "categories": 2, "targeting": 0.5}
SLOW = {"items": 160, "n": 3000, "replicates": 200_000}  # far from done when a test ends


def link(**changes):
    return "./?" + urlencode(STUDY | changes)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def fill(page, **texts):
    for name, text in texts.items():
        page.fill(f"#{name}", str(text))


def jobs_started_by(page):
    """The ids of the jobs that the page starts from now on."""
    ids = []
    page.on("response", lambda answer: answer.status == 202 and ids.append(answer.json()["id"]))
    return ids


def start_slow_study(page, expect, base=""):
    page.goto(base + link(**SLOW))
    expect(page.locator("#note")).to_contain_text("Press Calculate")
    press(page, "Calculate")
    expect(page.locator("#working-label")).to_have_text("Simulating…")


def test_by_keyboard_with_a_token_and_a_shared_link(new_page, site, expect, check_screen):
    page = new_page()
    page.goto("/")
    check_screen(page)
    for key in "Tab", "Enter", "Tab", "ArrowLeft":  # the skip link, then the last program
        page.keyboard.press(key)
    for typed in "6", "1,200", "2", "0,5":
        page.keyboard.press("Tab")
        page.keyboard.type(typed)
    page.keyboard.press("Enter")

    expect(page.get_by_label("Access token", exact=True)).to_be_focused()
    page.keyboard.type("wrong\n")
    expect(page.get_by_text("did not accept that token")).to_be_visible()
    check_screen(page)
    page.fill("#token", site.token)
    page.keyboard.press("Enter")

    local = q3dist.critical_value(**STUDY | {"n": 1200})
    rule = f"more than {local.value:.3f} above the average"
    expect(page.locator("#rule")).to_contain_text(rule)
    expect(page.locator("#notes")).to_contain_text("{:.3f} to {:.3f}".format(*local.range))
    expect(page.locator("#chart .band").first).to_be_visible()

    other = new_page()
    other.goto(page.url)
    other.fill("#token", site.token)
    press(other, "Continue")
    expect(other.locator("#value")).to_have_text(f"{local.value:.3f}")


def test_the_largest_correlation_is_judged_against_the_average(page, expect, check_screen):
    page.goto("/")
    press(page, "Calculate")
    expect(page.locator("#program-problem")).to_contain_text("Choose one")
    page.get_by_label("Winsteps").check()
    expect(page.get_by_text("Table 3.1")).to_be_visible()
    page.get_by_label("RUMM").check()
    page.get_by_label("Person location: mean").fill("0.5")
    fill(page, items=12, n=450, categories=5, largest="0,12", mean="\N{MINUS SIGN}.08")
    expect(page.locator("#observed")).to_be_hidden()
    fill(page, person_sd=1.3, item_sd=0.8, threshold_gap=1)
    press(page, "Calculate")
    expect(page.locator("#reliability-problem")).to_contain_text("“PSI” is needed")
    fill(page, reliability=0.85)
    press(page, "Calculate")
    expect(page.locator("#verdict h2")).to_have_text("Local dependence")
    expect(page.locator("#verdict")).to_contain_text("0.20")
    check_screen(page)


def test_a_pasted_matrix_names_its_pairs_as_text(page, expect, check_screen):
    study = {"n": 400, "categories": 4, "targeting": 0.5, "residuals": "raw", "extremes": "keep"}
    study |= {"estimator": "wle", "person_sd": 1.5, "item_spread": 1, "threshold_gap": 1}
    local = q3dist.judge_matrix(MATRIX, **study)
    (first, second), markup = local.pairs[0].items, "<img src=x>"
    page.goto(link(items=len(local.items), **study))
    page.get_by_label("Whole matrix").check()
    page.fill("#matrix", "no numbers here")
    press(page, "Calculate")
    expect(page.locator("#matrix-problem")).to_be_visible()

    pasted = MATRIX.read_text("utf-8").replace(",", "\t").replace(first, markup)
    page.fill("#matrix", pasted)
    press(page, "Calculate")
    expect(page.locator("#pairs tbody tr")).to_have_count(len(local.pairs))
    expect(page.locator("#pairs tbody th").first).to_have_text(f"{markup} & {second}")
    expect(page.locator("#value")).to_have_text(f"{local.cut_off.value:.3f}")
    assert second not in page.url
    check_screen(page)


def test_a_wrong_number_gets_its_range_at_its_field(page, expect, check_screen):
    page.goto(link())
    for field, changes, advice in [
        ("items", {"items": 2.5}, "Enter a whole number"),
        ("largest", {"largest": 1.5}, "to 1,"),
        ("largest", {"largest": -0.08, "mean": 0.1}, "cannot be below the mean"),
        ("categories", {"categories": 21}, "18"),
        ("n", {"items": 2000, "n": "5,000,000"}, "100,000"),
        ("n", {"n": 10}, "“Fewest persons for a pair”"),
    ]:
        fill(page, **STUDY | {"largest": "", "mean": ""} | changes)
        press(page, "Calculate")
        expect(page.locator(f"#{field}-problem")).to_contain_text(advice, timeout=20_000)
        expect(page.locator(f"#{field}")).to_be_focused()
        assert "_" not in page.inner_text(f"#{field}-problem")
    check_screen(page)


def test_an_answer_to_other_numbers_is_marked_as_such(page, expect, check_screen):
    held = []
    page.goto(link())
    expect(page.locator("#rule")).to_be_visible()
    page.route("**/v1/page/cut-off", lambda route: held.append(route))
    fill(page, n=500)
    expect(page.locator("#stale")).to_be_visible()
    press(page, "Calculate")
    expect(page.locator("#stale")).to_be_hidden()
    fill(page, items=10, n=100)  # while the answer is on its way
    until(lambda: page.wait_for_timeout(10) or held)[0].continue_()
    expect(page.locator(".study")).to_contain_text("6 items, 500 persons")
    expect(page.locator("#stale")).to_be_visible()
    check_screen(page)
    fill(page, items=6, n=500)
    expect(page.locator("#stale")).to_be_hidden()


def test_a_simulation_carries_on_until_it_is_cancelled(page, site, expect, check_screen):
    jobs = jobs_started_by(page)
    page.goto(link())
    start_slow_study(page, expect)
    expect(page.locator("#working .percent")).to_contain_text("%")
    check_screen(page)
    simulating = expect(page.locator("#working-label"))

    page.reload()
    simulating.to_have_text("Simulating…")
    page.go_back()
    expect(page.locator("#rule")).to_be_visible()
    page.go_forward()
    simulating.to_have_text("Simulating…")
    fill(page, largest=0.2, mean=-0.01)
    press(page, "Calculate")
    simulating.to_have_text("Simulating…")
    assert [site.job(job)["status"] for job in jobs] == ["running"]

    with page.expect_response(lambda response: response.request.method == "DELETE"):
        press(page, "Cancel")
    expect(page.locator("#note")).to_contain_text("cancelled")
    assert site.job(jobs[0])["status"] == "cancelled"


def test_typed_values_and_a_simulated_curve_outlast_a_reload(page, expect):
    jobs = jobs_started_by(page)
    page.goto(link(items=4, targeting=3.7, replicates=200, tolerance=1))
    expect(page.locator("#note")).to_contain_text("Press Calculate")
    assert not jobs  # a link starts nothing
    press(page, "Calculate")
    press(page, "Simulate the curve")
    rows = page.locator("#curve-values tbody tr")
    expect(rows).to_have_count(8)
    fill(page, largest="0,3")

    page.reload()
    expect(rows).to_have_count(8)
    expect(page.locator("#largest")).to_have_value("0,3")
    assert len(jobs) == 8


@pytest.mark.skipif(sys.platform == "win32", reason="It needs SIGSTOP.")
def test_under_a_path_prefix_a_lost_server_is_noticed(page, serve, expect):
    server = serve(root_path="/lab/q3")
    start_slow_study(page, expect, f"{server.url.rstrip('/')}/")
    label = expect(page.locator("#working-label"))
    server.process.send_signal(signal.SIGSTOP)  # it answers nothing, and refuses nothing
    try:
        label.to_contain_text("Connection lost", timeout=30_000)
    finally:
        server.process.send_signal(signal.SIGCONT)
    label.to_have_text("Simulating…")

    page.get_by_role("link", name="Analyze a file").click()
    page.set_input_files("#file", MATRIX.with_name("questionnaire.csv"))
    expect(page.locator("#reading")).to_contain_text("400 persons and 12 items")


def test_a_planner_gets_the_sample_for_each_targeting(page, expect, check_screen):
    jobs = jobs_started_by(page)
    plan = {"items": 6, "categories": 2, "dependence": 1, "replicates": 200}
    page.goto("/plan")
    page.get_by_text("More options").click()
    fill(page, **plan)
    page.select_option("#program", "rumm")
    press(page, "Calculate")
    local = power(**plan, targeting=[0, 1, 2], program="rumm", as_table=False)
    persons = page.locator("#studies td:nth-child(2)")
    expect(persons).to_have_text([f"{each.n:,}" for each in local.estimates])
    expect(page.get_by_text("Plan for the worst targeting")).to_be_visible()
    check_screen(page)

    page.get_by_label("My power").check()
    fill(page, n=100, targeting="0,5")
    press(page, "Calculate")
    chance = power(**plan, n=100, targeting=0.5, program="rumm").power
    expect(page.locator("#rule")).to_contain_text(f"{chance:.0%}")
    expect(page.locator("#chart svg")).to_be_visible()
    check_screen(page)
    page.go_back()
    expect(persons).to_have_count(3)
    assert len(jobs) == 2
