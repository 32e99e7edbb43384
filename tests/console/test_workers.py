import uuid

from playwright.sync_api import expect

from pegwise.core.workers import JoinCode
from tests.console.driver import button, go, link, serious_axe_findings


def test_an_admin_sees_workers_adds_one_and_revokes_it(console, page):
    name = f"gpu-{uuid.uuid4().hex[:6]}"
    page.goto(console.post("/links")["url"])
    go(page, "Admin")
    link(page, "Workers").click()
    own = page.get_by_role("listitem", name="sim-cell")
    expect(own).to_contain_text("Online")
    expect(own).to_contain_text("CPU cores")
    page.get_by_label("Name").fill(name.upper())
    button(page, "Add").click()
    assert (
        JoinCode.parse(page.get_by_role("textbox", name="Join code").input_value()).server_url == console.url
    )
    row = page.get_by_role("listitem", name=name)
    expect(row).to_contain_text("Offline")
    assert serious_axe_findings(page) == []
    button(row, "Revoke").click()
    button(row, "End its access").click()
    expect(row).to_contain_text("Revoked")
