"""A real Chromium, in which every page fails its test by an error, a broken policy or a request to elsewhere."""

import shutil
import sys
from urllib.parse import urlsplit

import pytest

from screen import PATIENCE_MS, Screen
from support import conda_tool, need
from tools.harness import TOOLS

# Without these, Chromium itself calls out.
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def playwright_api():
    conda_tool("playwright")
    # Last in the path: only Playwright and what the system's Python lacks come from there.
    sys.path.extend(str(folder) for folder in TOOLS.glob("lib/python3*/site-packages"))
    from playwright import sync_api

    sync_api.expect.set_options(timeout=PATIENCE_MS)
    return sync_api


@pytest.fixture(scope="session")
def expect(playwright_api):
    return playwright_api.expect


@pytest.fixture(scope="session")
def browser(playwright_api):
    need(shutil.which("chromium"), "chromium")
    with playwright_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@pytest.fixture
def screen(browser, expect, node):
    """It asks for `node` so as to be closed before the agents are."""
    context = browser.new_context(viewport={"width": 1920, "height": 1080})
    context.set_default_timeout(PATIENCE_MS)
    watched = Screen(context.new_page(), expect)
    yield watched
    # A page that goes on polling after its routes are gone may rightly fail.
    errors = list(watched.errors)
    watched.page.unroute_all(behavior="ignoreErrors")
    context.close()
    assert errors == []
    assert {urlsplit(url).hostname for url in watched.requests} == {"127.0.0.1"}
