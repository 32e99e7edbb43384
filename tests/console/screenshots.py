"""Makes the pictures in docs/images, and times Teach in real time from the click to a proven recipe.

.venv/bin/python -m tests.console.screenshots [FOLDER]
"""

import io
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urljoin

from PIL import Image
from playwright.sync_api import expect

from tests.console import driver
from tests.console.driver import button, choose, expect_job_succeeds, go, link, panel, step

FAST = "As fast as possible"
TOP = {"x": 0, "y": 0, "width": driver.DESKTOP["width"]}
MID_INSERTION = r"""() => {
    const depthMm = parseFloat(document.querySelector('[aria-label=Depth] span').textContent);
    return depthMm > 1 && depthMm < 3;
}"""


def save(page, path, **options):
    """With 256 colours, which keeps a file small."""
    shot = Image.open(io.BytesIO(page.screenshot(animations="disabled", **options))).convert("RGB")
    shot.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3).save(path, optimize=True)


def teach_in_real_time(page, photo, images):
    link(page, "New part").click()
    page.get_by_label("Part name").fill("Brass bush")
    choose(page, "Photo")
    driver.choose_photo(page, photo)
    expect(button(page, "Teach")).to_be_enabled()
    save(page, images / "new-part.png")
    clicked = time.monotonic()
    button(page, "Teach").click()
    expect_job_succeeds(page, "Teach")
    print(f"From the click on Teach to a proven recipe: {time.monotonic() - clicked:.1f} s")
    link(page, "Teach report").click()
    expect(panel(page, "Proof insertions").get_by_role("row")).to_have_count(11)
    save(page, images / "teach-report.png")


def watch_a_run(page, images):
    link(page, "Open in Operate").click()
    button(page, "Run").click()
    expect(panel(page, "Current job")).to_contain_text("of 4 seated", timeout=driver.JOB_MS)
    page.evaluate("scrollTo(0, 0)")
    page.wait_for_function(MID_INSERTION)
    save(page, images / "live.png")
    page.set_viewport_size(driver.PHONE)
    page.emulate_media(color_scheme="dark")
    page.evaluate("scrollTo(0, 0)")
    page.wait_for_function(MID_INSERTION)
    save(page, images / "phone.png")
    page.set_viewport_size(driver.DESKTOP)
    page.emulate_media(color_scheme="light")
    expect_job_succeeds(page, "Run")


def recover_a_blocked_run(page, images):
    api = urljoin(page.url, "/api")
    (part,) = page.request.get(f"{api}/parts").json()
    run = {"kind": "run", "part_id": part["id"], "lighting_id": 1, "count": 3, "realtime": False}
    page.request.post(f"{api}/jobs", data=run | {"fault": "blocked"})
    link(page, "Recover").click(timeout=driver.JOB_MS)
    button(page, "Acknowledge").click()
    expect(page.get_by_text("Acknowledged by")).to_be_visible()
    save(page, images / "alarm.png", clip=TOP | {"height": 640})
    page.set_viewport_size(driver.PHONE)
    go(page, "Overview")
    expect(panel(page, "Jobs")).to_contain_text("Failed")
    save(page, images / "overview.png")
    page.set_viewport_size(driver.DESKTOP)
    go(page, "Alarms")
    button(page, "End here").click()


def invite_people(page, images):
    go(page, "Admin")
    for name, role in (("Front office", "viewer"), ("Day shift", "operator")):
        page.get_by_label("Name", exact=True).fill(name)
        page.get_by_label("Role", exact=True).select_option(role)
        button(page, "Invite").click()
        expect(page.get_by_role("listitem", name=name)).to_be_visible()
    page.reload()  # which takes the invitation's link off the page
    expect(panel(page, "Webhook")).to_contain_text("Address")
    save(page, images / "admin.png", clip=TOP | {"height": 780})
    go(page, "Operate")


def teach_and_run(page, lighting, teach_pace=FAST):
    page.get_by_role("combobox", name="Lighting").click()
    page.get_by_role("option", name=lighting).click()
    page.get_by_label("Insertions", exact=True).fill("30")
    for kind, pace in (("Teach", teach_pace), ("Run", FAST)):
        choose(page, pace)
        clicked = time.monotonic()
        button(page, kind).click()
        expect(panel(page, "Current job")).to_be_visible()
        expect_job_succeeds(page, kind)
        if pace != FAST:
            print(f"The same for a second lighting: {time.monotonic() - clicked:.1f} s")


def fill_the_matrix(page, images):
    teach_and_run(page, "Low side lamp", "Real time")
    go(page, "Parts")
    link(page, "New part").click()
    page.get_by_label("Part name").fill("Hex spacer")
    page.get_by_role("radio", name="Hexagon").click()
    button(page, "Save without teaching").click()
    link(page, "Teach…").first.click()
    teach_and_run(page, "Dim")
    teach_and_run(page, "Overhead")
    go(page, "Results")
    expect(panel(page, "By part and lighting")).to_contain_text("Hex spacer")
    save(page, images / "results.png", clip=TOP | {"height": 570})


def teach_touch(page, images):
    driver.new_cube(page, "Red cube")
    button(page, "Line up").click()
    expect(step(page, "Line up the camera")).to_contain_text("Done", timeout=driver.JOB_MS)
    button(page, "Next: Collect disassemblies").click()
    button(page, "Collect").click()
    expect(step(page, "Collect disassemblies")).to_contain_text("Demonstration 4", timeout=driver.JOB_MS)
    page.wait_for_function(MID_INSERTION)
    save(page, images / "touch.png")


def main(images):
    images.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        driver.serve(Path(folder) / "data") as printed_link,
        driver.chromium() as browser,
    ):
        page = browser.new_page(viewport=driver.DESKTOP, locale="en-GB")
        page.goto(printed_link)
        teach_in_real_time(page, driver.save_photo(Path(folder) / "brass.jpg"), images)
        watch_a_run(page, images)
        recover_a_blocked_run(page, images)
        invite_people(page, images)
        fill_the_matrix(page, images)
        teach_touch(page, images)


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "docs/images"))
