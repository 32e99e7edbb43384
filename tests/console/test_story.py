"""A newcomer's first quarter of an hour, from the printed link to results after a restart."""

import re
from urllib.parse import urlsplit

from mcap.reader import make_reader
from playwright.sync_api import expect

from tests.console.driver import (
    JOB_MS,
    button,
    choose,
    choose_photo,
    expect_job_succeeds,
    expect_state,
    go,
    link,
    panel,
    save_photo,
    serve,
)

PART, LIGHTING = "Brass bush", "Warm"


def add_part_and_teach(page, faults, folder):
    expect(page.get_by_role("banner")).to_contain_text("SIMULATED")
    link(page, "New part").click()
    page.get_by_label("Part name").fill(PART)
    page.get_by_label("Diameter").fill("8")
    choose(page, "Photo")
    expect(button(page, "Teach")).to_be_disabled()

    (folder / "notes.jpg").write_text("Not a picture")
    with faults.expected("status of 422"):
        choose_photo(page, folder / "notes.jpg")
        expect(page.get_by_role("alert")).to_contain_text("Use a JPEG or PNG photo")
    choose_photo(page, save_photo(folder / "brass.jpg"))
    expect(panel(page, "Preview").locator("image")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)

    page.get_by_role("radio", name=LIGHTING).click()
    choose(page, "As fast as possible")
    button(page, "Teach").dblclick()
    expect(panel(page, "Current job")).to_contain_text(f"Teach {PART} under {LIGHTING}")
    expect(page.get_by_role("figure", name="Wrist camera")).to_contain_text("Live")
    expect(button(page, "Run")).to_be_disabled()
    expect(panel(page, "Next job")).to_contain_text("The cell is busy with job 1")
    expect_job_succeeds(page, "Teach")


def read_teach_report(page):
    link(page, "Teach report").click()
    expect(page.get_by_text("Proven, in use")).to_be_visible()
    for moment in ("Before", "After"):
        dots = page.get_by_role("img", name=f"Error map: {moment} tuning").locator("circle")
        assert dots.count() > 10
    clearance = re.search(r"Clearance\s+([\d.]+) mm", panel(page, "Measured by Teach").inner_text())
    assert 0.2 < float(clearance[1]) < 0.4
    expect(panel(page, "Proof insertions").get_by_role("row", name="Seated")).to_have_count(10)
    link(page, "Open in Operate").click()


def run_and_watch(page):
    page.get_by_label("Insertions", exact=True).fill("3")
    button(page, "Run").click()
    for name in ("Wrist camera", "Overview", "Seam image"):
        expect(page.get_by_role("figure", name=name)).to_contain_text("Live")
    wrist = page.get_by_role("figure", name="Wrist camera").locator("canvas")
    first_frame = wrist.screenshot()
    page.wait_for_function("() => document.querySelector('[aria-current=step]')?.textContent === 'Insert'")
    expect(page.get_by_role("group", name="Depth")).to_contain_text(re.compile(r"\d mm"))
    assert wrist.screenshot() != first_frame
    expect_job_succeeds(page, "Run")
    expect(page.get_by_label("Recent outcomes").get_by_role("listitem")).to_have_count(3)
    expect(page.get_by_role("figure", name="Wrist camera")).to_contain_text(re.compile(r"\d+ s old"))


def stop_and_reset(page):
    expect(button(page, "Reset")).to_be_disabled()
    button(page, "Teach again").click()
    expect(page.get_by_role("figure", name="Wrist camera")).to_contain_text("Live", timeout=JOB_MS)
    go(page, "Jobs")
    button(page, "Stop").click()
    expect_state(page, "Halted")
    expect(page.get_by_role("alert")).to_contain_text("Stopped by")
    expect(page.get_by_role("row")).to_have_text(
        [re.compile(text) for text in ("State", "Teach.*Stopped", "Run.*Succeeded", "Teach.*Succeeded")]
    )

    go(page, "Operate")
    expect(button(page, "Run")).to_be_disabled()
    button(page, "Run").hover()
    expect(page.get_by_role("tooltip")).to_contain_text("press Reset")
    button(page, "Reset").click()
    expect_state(page, "Idle")
    expect(panel(page, "Next job")).to_contain_text("Run uses recipe 1.")


def find_results(page):
    go(page, "Results")
    matrix = panel(page, "By part and lighting")
    expect(matrix.get_by_role("columnheader", name=LIGHTING)).to_be_visible()
    entry = matrix.get_by_role("row", name=PART).get_by_role("link", name="3 of 3")
    expect(entry).to_contain_text("43.9% to 100%")
    entry.click()
    expect(link(page, "MCAP")).to_have_count(3)
    with page.expect_download() as download:
        link(page, "MCAP").first.click()
    assert download.value.suggested_filename.endswith(".mcap")
    with download.value.path().open("rb") as recording:
        assert make_reader(recording).get_summary().statistics.message_count > 100


def test_newcomer_teaches_runs_and_finds_results_after_a_restart(page, faults, tmp_path):
    with faults.expected("ERR_CONNECTION|ERR_EMPTY_RESPONSE|WebSocket connection"):
        with serve(tmp_path / "data") as printed_link:
            page.goto(printed_link)
            add_part_and_teach(page, faults, tmp_path)
            read_teach_report(page)
            run_and_watch(page)
            stop_and_reset(page)
            assert faults == []

        expect(page.get_by_role("alert")).to_contain_text("No link to the server")
        expect_state(page, "Unknown")
        expect(button(page, "Run")).to_be_disabled()
        button(page, "Stop").click()
        expect(page.get_by_text("Stop did not reach the cell")).to_be_visible()

        with serve(tmp_path / "data", urlsplit(printed_link).port):
            expect_state(page, "Idle")  # without a reload, and without the Stop that failed
            page.reload()
            find_results(page)
            page.goto("about:blank")
