"""A real `pegwise serve` and a real Chromium, and the steps that an operator takes in it."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import expect, sync_playwright

PEGWISE = Path(sys.executable).with_name("pegwise")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
AXE = Path(__file__).parents[2] / "frontend" / "node_modules" / "axe-core" / "axe.min.js"
DESKTOP = {"width": 1440, "height": 900}
TABLET = {"width": 820, "height": 1180}
PHONE = {"width": 375, "height": 740}
JOB_MS = 300_000

expect.set_options(timeout=20_000)


@contextmanager
def serve(data, port=0, program=PEGWISE):
    """Yields the sign-in link that the server prints."""
    command = [program, "serve", "--data", data, "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = next((line.strip() for line in server.stdout if "/api/sign-in" in line), None)
            assert link, "The server ended before it was ready."
            yield link
        finally:
            server.terminate()
            server.communicate()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


def save_photo(path):
    """Brushed brass, saved as a phone held upright saves it: on its side, with an EXIF orientation."""
    random = np.random.default_rng(0)

    def noise(rows, columns):
        coarse = Image.fromarray(random.normal(size=(rows, columns)).astype(np.float32))
        return np.asarray(coarse.resize((1600, 1200), Image.Resampling.BICUBIC))

    shade = 1 + 0.05 * noise(14, 900) + 0.04 * noise(5, 160) + 0.04 * noise(6, 8)
    exif = Image.Exif()
    exif[0x0112] = 6
    pixels = (shade[..., None] * (196, 168, 112)).clip(0, 255).astype(np.uint8)
    Image.fromarray(pixels).save(path, quality=90, exif=exif)
    return path


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def panel(page, name):
    return page.get_by_role("region", name=name, exact=True)


def go(page, section):
    page.get_by_role("navigation").wait_for()
    if (entry := link(page.get_by_role("navigation"), section)).is_visible():
        entry.click()
    else:
        from_menu(page, section)


def from_menu(page, item):
    page.get_by_role("navigation").get_by_role("button").click()
    page.get_by_role("menuitem", name=item, exact=True).click()


def choose(page, label):
    """An option of a segmented control."""
    page.locator("label").get_by_text(label, exact=True).click()


def choose_photo(page, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=re.compile("(Choose|Change) photo")).click()
    chooser.value.set_files(path)


def step(page, title):
    """Of the touch guide."""
    return page.get_by_role("listitem", name=title, exact=True)


def new_cube(page, name):
    """Describes a part like those that the touch skill's weights were trained on, and opens its steps."""
    go(page, "Parts")
    link(page, "New part").first.click()
    page.get_by_label("Part name").fill(name)
    page.get_by_role("radio", name="Square").click()
    page.get_by_label("Across flats").fill("20")
    page.get_by_label("Clearance").fill("1")
    button(page, "Finish").click()
    for label in ("Peg colour", "Surface colour"):
        page.get_by_role("textbox", name=label).fill("#c82828")
    button(page, "Use the touch skill…").click()


def expect_state(page, state):
    expect(page.get_by_label("Cell state")).to_have_text(state)


def expect_job_succeeds(page, title):
    """On the Operate page."""
    last = panel(page, "Last job")
    expect(last).to_contain_text(title, timeout=JOB_MS)
    assert "Succeeded" in last.inner_text(), last.inner_text()


def serious_axe_findings(page):
    """Evaluated, since the console's content policy lets no script be added."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text() + ";0")
    found = page.evaluate("axe.run({resultTypes: ['violations']}).then((all) => all.violations)")
    serious = [finding for finding in found if finding["impact"] in ("serious", "critical")]
    return [
        f"{finding['id']}: {node['html'][:160]} {node['failureSummary']}"
        for finding in serious
        for node in finding["nodes"][:3]
    ]
