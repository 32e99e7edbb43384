"""From CAD files to a rehearsed part."""

from playwright.sync_api import expect

from tests.cad.workshop import PLATE, mesh_of, rod, twice
from tests.console.driver import JOB_MS, button, go, link, panel, serious_axe_findings


def choose_file(page, label, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_label(label, exact=True).click()
    chooser.value.set_files(path)


def test_a_part_is_imported_and_rehearsed(page, console, tmp_path):
    plate = PLATE - twice(rod(6, -15, 1, sides=24), 28) - rod(8.6, -5, 1, sides=24)
    mesh_of(plate).apply_scale(1 / 25.4).export(tmp_path / "plate.obj")
    mesh_of(rod(8, 50, 80, sides=24)).apply_scale(1 / 25.4).export(tmp_path / "<pin>.stl")
    page.goto(console.post("/links")["url"])
    go(page, "Parts")
    link(page, "Import CAD files").click()
    choose_file(page, "Peg, or the assembly", tmp_path / "<pin>.stl")
    choose_file(page, "Part with the hole", tmp_path / "plate.obj")
    button(page, "Measure").click()
    expect(panel(page, "Measured")).to_contain_text("0.595 mm", timeout=JOB_MS)
    expect(page.get_by_label("Unit")).to_have_value("in")
    expect(button(page, "Hole 2")).to_have_attribute("aria-pressed", "true")
    assert serious_axe_findings(page) == []
    fitting = page.url

    button(page, "Hole 1").click()
    expect(page.get_by_role("alert")).to_contain_text("interference fit", timeout=JOB_MS)
    expect(button(page, "Confirm")).to_have_attribute("aria-disabled", "true")
    page.goto(fitting)
    expect(panel(page, "Measured")).to_be_visible()
    button(page, "Confirm").click()
    page.get_by_label("Part name").fill("Pin from CAD")
    button(page, "Save without teaching").click()

    button(page, "Lightings and pieces").click()
    for lighting in console.get("/lightings")[1:12]:
        page.get_by_role("checkbox", name=lighting["name"], exact=True).uncheck()
    page.get_by_label("Pieces a lighting").fill("2")
    button(page, "Rehearse").click()
    expect(button(page, "Rehearse again")).to_be_visible(timeout=JOB_MS)
    expect(panel(page, "Will it work?")).to_contain_text("2 of 2")
    [job] = console.get("/jobs", kind="rehearse", limit=1)["items"]
    found = console.get(f"/jobs/{job['id']}/rehearsal")
    assert 1.4 < found["overall"]["mean_cycle_s"] < 6 and not found["outdated"]
    assert console.get("/results", part_id=job["part_id"], simulated=True)["entries"] == []

    changed = {"name": "Pin from CAD", "spec": {"gloss": 0.9}}
    assert console.http.put(f"/parts/{job['part_id']}", json=changed).json()["spec"]["depth_mm"] == 4.5
    assert console.get(f"/jobs/{job['id']}/rehearsal")["outdated"]
