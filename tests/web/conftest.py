import shutil
from contextlib import ExitStack

import pytest
from processes import PATIENCE, Server, missing

TOKEN = "open-sesame"
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def serve(tmp_path_factory):
    """Starts a `q3dist serve` with the given settings, and stops it after the test."""
    with ExitStack() as stack:

        def start(**settings):
            started = Server(tmp_path_factory.mktemp("server"), workers=1, **settings)
            stack.callback(started.stop)
            return started

        yield start


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    """One server with a token, tight limits, and a temporary folder of its own."""
    folder = tmp_path_factory.mktemp("site")
    (folder / "temporary").mkdir()
    limits = {"max_body_bytes": 3_000_000, "upload_core_seconds": 100_000, "workers": 1}
    started = Server(folder, {"TMPDIR": str(folder / "temporary")}, token=TOKEN, **limits)
    yield started
    started.stop()


@pytest.fixture(scope="package")
def browser():
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        missing("Playwright is not installed: see the `integration` extra.")
    if not (chromium := shutil.which("chromium")):
        missing("There is no `chromium` on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture(scope="package")
def expect(browser):
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE * 1000)
    return expect


@pytest.fixture
def new_page(browser, site):
    """Opens tabs. None may break the policy, throw, leave loopback or put the token in a URL."""
    context = browser.new_context(base_url=site.url)
    context.set_default_timeout(PATIENCE * 1000)
    faults, urls = [], []
    context.on("weberror", lambda event: faults.append(event.error))
    context.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    context.on("request", lambda request: urls.append(request.url))
    yield context.new_page
    context.close()
    assert faults == []
    assert all(url.removeprefix("blob:").startswith("http://127.0.0.1:") for url in urls)
    assert TOKEN not in " ".join(urls) + site.log()


@pytest.fixture
def page(new_page):
    """A phone's tab that has the token."""
    page = new_page()
    page.set_viewport_size({"width": 360, "height": 740})
    page.add_init_script(f"if (top === self) sessionStorage.setItem('q3dist-token', '{TOKEN}')")
    page.on("dialog", lambda dialog: dialog.accept())  # "Leave without saving?"
    return page


@pytest.fixture(scope="package")
def check_screen(browser):
    """Asserts that a page or a frame fits its width and that axe-core finds no fault in it."""
    from axe_playwright_python.sync_playwright import Axe

    def check(page):
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        found = Axe().run(page, options={"iframes": False, "preload": False})
        assert found.violations_count == 0, found.generate_report()

    return check
