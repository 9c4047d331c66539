"""The machine's own Chromium, driven by Playwright."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.assistant import PATIENCE_SECONDS
from tests.support.programs import missing

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


@contextmanager
def chromium_page(**options):
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    path = next(found, None) or missing("Chromium is not installed.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
        page = browser.new_page(**options)
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        yield page
        browser.close()
