"""What lies beside the main story, on the console that the other tests share."""

import pytest
from playwright.sync_api import expect

from tests.console.driver import JOB_MS, PHONE, button, expect_state, go, link, panel, serious_axe_findings


@pytest.fixture
def signed_in(page, console):
    page.goto(console.post("/links")["url"])
    expect_state(page, "Idle")
    return page


def test_link_signs_in_once(page, console, faults):
    url = console.post("/links")["url"]
    page.goto(url)
    button(page, "Account").click()
    with faults.expected("status of 401|WebSocket connection"):
        page.get_by_role("menuitem", name="Sign out").click()
        expect(page.get_by_role("heading", name="Sign in to Pegwise")).to_be_visible()
        page.goto(url)
        expect(page.get_by_role("alert")).to_contain_text("has been used")


def test_part_is_saved_as_typed_once_a_wrong_value_is_mended(signed_in, console, faults):
    page, name = signed_in, "<b>=1+1 销钉"
    page.goto(f"{console.url}/parts/new")
    page.get_by_label("Part name").fill(name)
    page.get_by_role("radio", name="Hexagon").click()
    page.get_by_label("Across flats").fill("300")
    page.get_by_label("Clearance").press("ControlOrMeta+a")
    page.get_by_label("Clearance").press_sequentially("0,50")
    page.get_by_label("Clearance").press("Enter")
    with faults.expected("status of 422"):
        button(page, "Teach").click()
        expect(panel(page, "Peg and hole")).to_contain_text("30")
        expect(page.get_by_label("Across flats")).to_have_attribute("aria-invalid", "true")
    page.get_by_label("Across flats").fill("12")
    button(page, "Save without teaching").click()

    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    [part] = [part for part in console.get("/parts") if part["name"] == name]
    assert part["spec"].items() >= {"shape": "hexagon", "size_mm": 12, "clearance_mm": 0.5}.items()
    assert console.get("/jobs", part_id=part["id"])["items"] == []

    link(page, "Teach…").first.click()
    expect(panel(page, "Next job")).to_contain_text("Teach it first")
    page.go_back()
    button(page, "Delete").click()
    button(page, "Delete for good").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Parts")
    assert part not in console.get("/parts")


def test_lighting_added_in_the_part_form_is_chosen(signed_in, console):
    page = signed_in
    page.goto(f"{console.url}/parts/new")
    button(page, "New lighting").click()
    page.get_by_label("Lighting name").fill("Night shift")
    page.get_by_label("Direction").fill("-135")
    button(page, "Add lighting").click()
    expect(page.get_by_role("radio", name="Night shift")).to_be_checked()
    go(page, "Lightings")
    expect(page.get_by_role("row", name="Night shift")).to_contain_text("-135°")


def test_train_job_shows_curves_and_log_and_can_be_cancelled_and_retried(signed_in):
    page = signed_in
    go(page, "Jobs")
    link(page, "New train job").click()
    page.get_by_label("Budget").fill("0.02")
    button(page, "Start training").click()
    expect(page.get_by_label("Training curves").locator("canvas").first).to_be_visible(timeout=JOB_MS)
    expect(page.get_by_role("log").locator("time").first).to_be_visible()
    button(page, "Cancel job").click()
    expect(panel(page, "Status")).to_contain_text("Cancelled", timeout=JOB_MS)
    first = page.url
    button(page, "Retry").click()
    expect(page).not_to_have_url(first)
    button(page, "Exact request").click()
    expect(panel(page, "Status")).to_contain_text('"budget": 0.02')
    button(page, "Cancel job").click()
    expect(panel(page, "Status")).to_contain_text("Cancelled", timeout=JOB_MS)


def test_every_page_fits_a_phone_passes_axe_and_keeps_stop_in_reach(signed_in, console, proven):
    page, part = signed_in, proven["part_id"]
    page.set_viewport_size(PHONE)
    page.emulate_media(reduced_motion="reduce")
    trial = console.get("/trials", job_id=proven["id"])["items"][0]["id"]
    pages = f"""
        setup/new jobs/train jobs/{proven["id"]} no/such/page
        parts/new parts/import parts/{part} parts/{part}/report parts/{part}/touch/1
        production production/{part}/setup production/pieces
        results/storage results/{part}/1/seam trials/{trial} recipes/{proven["recipe_id"]}
    """
    findings = []
    for path in pages.split():
        page.goto(f"{console.url}/{path}")
        expect_state(page, "Idle")
        expect(page.get_by_label("Loading")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path
        findings += [f"{path}: {finding}" for finding in serious_axe_findings(page)]
        page.keyboard.press("End")
        expect(button(page, "Stop")).to_be_in_viewport(ratio=1)
    assert findings == []
