"""Headless Chromium for the tests of pages. A test module asks for it with `pytest_plugins = ["browser"]`."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

NO_NETWORK = ["--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]


# Playwright keeps an event loop running on this thread, which other modules' tests must not inherit.
@pytest.fixture(scope="module")
def chromium():
    if "libasan" in os.environ.get("LD_PRELOAD", ""):
        pytest.skip("the browser hangs when it inherits AddressSanitizer")
    program = shutil.which("chromium")
    if not program:
        pytest.skip("needs `chromium` on the PATH (Debian: apt-get install chromium)")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=NO_NETWORK)


@pytest.fixture
def open_page(chromium):
    """Gives `open_page(path) -> Page`. The test fails if the page reports an error, opens a dialog or loads a file."""
    context = chromium.new_context(offline=True, viewport={"width": 1200, "height": 900})
    context.set_default_timeout(20_000)
    faults = []

    def refuse_dialog(dialog):
        faults.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    def open_file(path):
        address = path.resolve().as_uri()
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(f"script: {error}"))
        page.on("console", lambda message: message.type == "error" and faults.append(f"console: {message.text}"))
        page.on("request", lambda request: request.url != address and faults.append(f"request: {request.url}"))
        page.on("dialog", refuse_dialog)
        page.goto(address)
        return page

    yield open_file
    context.close()
    assert not faults
