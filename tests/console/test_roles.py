"""Each role's day, on a desktop, a tablet and a phone. The phone is dark, and both of those are touched."""

import re
import uuid

import pytest
from playwright.sync_api import expect

from tests.console import driver
from tests.console.driver import JOB_MS, button, choose, expect_state, from_menu, go, link, panel
from tests.people import PASSWORD, invite

DEVICES = {
    "desktop": {"viewport": driver.DESKTOP},
    "tablet": {"viewport": driver.TABLET, "has_touch": True},
    "phone": {"viewport": driver.PHONE, "has_touch": True, "is_mobile": True, "color_scheme": "dark"},
}
TOO_SMALL = """() => !matchMedia('(any-pointer: coarse)').matches ? [] : [
    ...document.querySelectorAll('nav > *, .mantine-Button-root, .mantine-Input-input')
].filter((each) => each.checkVisibility() && Math.min(each.offsetWidth, each.offsetHeight) < 48)
 .map((each) => each.outerHTML.slice(0, 200))"""


@pytest.fixture(params=DEVICES)
def page(request, browser, faults, console):
    """Closed before `console` stops and resets the cell."""
    with browser.new_context(**DEVICES[request.param], locale="en-GB", reduced_motion="reduce") as context:
        opened = context.new_page()
        faults.watch(opened)
        yield opened
    assert faults == []


def inspect(page):
    expect(page.get_by_label("Loading")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"], page.url
    assert page.evaluate(TOO_SMALL) + driver.serious_axe_findings(page) == [], page.url


def visit(page, section):
    go(page, section)
    expect(page.get_by_role("heading", level=1)).to_have_text(section)
    inspect(page)


def join(page, console, role):
    invitation = invite(console, role)
    page.goto(invitation["url"])
    page.get_by_label("Choose a password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(button(page, "Stop")).to_be_visible()
    return invitation["user"]["name"]


def expect_refusal(page, name, reason):
    expect(button(page, name)).to_be_disabled()
    button(page, name).hover()
    expect(page.get_by_role("tooltip").filter(has_text=reason)).to_be_visible()
    page.mouse.move(0, 0)
    expect(page.get_by_role("tooltip")).to_have_count(0)


def run(console, proven, **more):
    return console.post("/jobs", kind="run", part_id=proven["part_id"], lighting_id=1, seed=0, **more)


def test_a_viewer_watches_hears_of_the_end_and_can_only_stop(page, console, proven):
    name = join(page, console, "viewer")
    expect_refusal(page, "Run", "needs the operator role")
    from_menu(page, "Your account")
    page.get_by_role("switch", name="Tell me when a job ends").check()
    inspect(page)
    job = run(console, proven, count=100)
    go(page, "Overview")
    expect(panel(page, "Simulated cell")).to_contain_text(job["title"])
    expect(panel(page, "Simulated cell")).to_contain_text("Control: Owner")
    expect(page.get_by_role("banner")).to_contain_text("Production · recipe 1")
    link(page, "Watch Simulated cell").click()
    expect(page.get_by_role("figure", name="Wrist camera")).to_contain_text("Live")
    page.keyboard.press("Alt+S")
    expect(page.get_by_text(f"Stopped: {job['title']}")).to_be_visible()
    button(page, "Close").click()
    expect_state(page, "Halted")

    page.reload()  # the cell sends no more, so this is what the server kept
    expect(page.get_by_role("figure", name="Wrist camera")).to_contain_text(re.compile(r"\d+ s old"))
    expect(panel(page, "Force on the tool")).to_contain_text(re.compile(r"\d+ s old"))
    expect(page.get_by_role("alert")).to_contain_text(f"Stopped by {name}")
    expect_refusal(page, "Reset", "needs the operator role")
    inspect(page)
    visit(page, "Overview")


def test_an_operator_takes_over_recovers_and_runs(page, console, proven):
    console.wait(run(console, proven, count=2, fault="blocked", realtime=False))
    name = join(page, console, "operator")
    expect_refusal(page, "Run", "Owner has control")
    link(page, "Recover").click()
    alarm = panel(page, "The hole is blocked")
    expect(alarm).to_contain_text("2 of 2 insertions still to make")
    inspect(page)
    button(alarm, "Take over").click()
    button(alarm, "Nobody is in the cell").click()
    button(alarm, "Acknowledge").click()
    expect(alarm).to_contain_text(f"Acknowledged by {name}")
    button(alarm, "Retract").click()
    expect(alarm).to_contain_text("The peg was raised", timeout=JOB_MS)
    button(alarm, "Skip this piece").click()
    expect(panel(page, "Last job")).to_contain_text("1 of 1 seated", timeout=JOB_MS)

    page.get_by_label("Insertions", exact=True).fill("2")
    choose(page, "As fast as possible")
    button(page, "Run").click()
    expect(panel(page, "Last job")).to_contain_text("2 of 2 seated", timeout=JOB_MS)
    button(page, "Teach again").click()
    expect(panel(page, "Current job")).to_contain_text("Teach")
    button(page, "Stop").click()
    expect_state(page, "Halted")
    button(page, "Reset").click()
    expect_state(page, "Idle")
    go(page, "Overview")
    button(page, "Hand over").click()
    expect(panel(page, "Simulated cell")).to_contain_text("Control: Nobody")


def test_an_engineer_looks_over_the_plant_and_makes_a_token(page, console, proven):
    name = join(page, console, "engineer")
    for section in ("Parts", "Lightings", "Jobs", "Results", "Cell"):
        visit(page, section)
    go(page, "Set-up")
    expect(link(page, "Add a real cell")).to_be_visible()
    from_menu(page, "Your account")
    page.get_by_label("What it is for").fill("Shift report")
    page.keyboard.press("Enter")
    token = {"Authorization": f"Bearer {page.get_by_label('New token', exact=True).input_value()}"}
    assert console.http.get("/session", headers=token).json()["name"] == name
    button(page, "Revoke").click()
    button(page, "Revoke for good").click()
    expect(page.get_by_text("Shift report")).to_have_count(0)
    go(page, "Audit log")
    page.get_by_role("searchbox").fill(name)
    actions = [
        re.compile(text)
        for text in ("Revoke token Shift report", "Create token", "Accept invitation", "Invite user")
    ]
    expect(panel(page, "Newest first").get_by_role("listitem")).to_have_text(actions)
    inspect(page)
    page.goto(f"{console.url}/admin")
    expect(page.get_by_text("This needs the admin role")).to_be_visible()


def test_an_admin_invites_promotes_disables_and_signs_in_again(page, console, faults):
    own, name = join(page, console, "admin"), f"<b>夜班 {uuid.uuid4().hex[:6]}"
    go(page, "Admin")
    page.get_by_label("Name", exact=True).fill(name)
    button(page, "Invite").click()
    expect(page.get_by_label(f"Invitation for {name}", exact=True)).to_have_value(re.compile("/join#code="))
    row = page.get_by_role("listitem", name=name)
    row.get_by_role("combobox").select_option("engineer")
    expect(row.get_by_role("combobox")).to_have_value("engineer")
    button(row, "Disable").click()
    button(row, "End all access").click()
    expect(row).to_contain_text("Disabled")
    expect_refusal(page, "Send a test", "Save an address first")
    inspect(page)

    with faults.expected("status of 401|WebSocket connection"):
        from_menu(page, "Sign out")
        expect(page.get_by_label("Password", exact=True)).to_be_visible()  # Admin has a Name field too
        page.get_by_label("Name", exact=True).fill(own)
        page.get_by_label("Password", exact=True).fill("not the one")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("The name or the password is wrong.")
        inspect(page)
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", level=1)).to_have_text("Admin")
