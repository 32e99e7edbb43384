import re
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

from hatch_build import console_is_current
from tests.console import driver


class Faults(list):
    """Whatever the browser complains of, and any request that leaves this machine."""

    def watch(self, page):
        page.on("console", lambda message: message.type == "error" and self.append(message.text))
        page.on("pageerror", lambda error: self.append(str(error)))
        page.on(
            "request", lambda r: urlsplit(r.url).hostname not in (None, "127.0.0.1") and self.append(r.url)
        )

    @contextmanager
    def expected(self, pattern):
        """Chromium logs each refused or failed request as an error, also one that the page handles."""
        before = len(self)
        yield
        self[before:] = [fault for fault in self[before:] if not re.search(pattern, fault)]


@pytest.fixture(scope="module")
def browser():
    if driver.CHROMIUM is None:
        pytest.skip("Chromium is not on PATH. On Debian: apt-get install chromium")
    if not console_is_current():
        pytest.skip("The console is not built from the present sources. Use `python3 run.py test`.")
    with driver.chromium() as launched:
        yield launched


@pytest.fixture
def faults():
    return Faults()


@pytest.fixture
def page(browser, faults):
    with browser.new_context(viewport=driver.DESKTOP, locale="en-GB") as context:
        opened = context.new_page()
        faults.watch(opened)
        yield opened
    assert faults == []
