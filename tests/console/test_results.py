"""An engineer follows a poor result to its trial, corrects it, rolls back, and takes the recipe along."""

import re
import time

import numpy as np
from playwright.sync_api import expect

from pegwise.cell.messages import ArmMessage, ImageMessage, SkillMessage
from pegwise.cell.recording import RecordingWriter, encode_image
from pegwise.core.database import Database
from pegwise.core.settings import DataFolder
from pegwise.server.auth.credentials import issue_link
from tests.console.driver import PHONE, button, choose, link, panel
from tests.server import test_hand_in
from tests.server.records import ODD_NAMES, add_part, run, teach, trial, upload

offline, plant = test_hand_in.offline, test_hand_in.plant
NAME = " ".join(ODD_NAMES)


def recording(plant, path, force_n):
    """Two seconds in which the peg goes down 10 mm, the force grows and the picture brightens."""
    writer = RecordingWriter(path, {"simulated": "true"})
    for step in range(21):
        time_s, wrench = step / 10, np.array([0, 0, force_n * step / 20, 0, 0, 0])
        pixels = np.full((48, 64, 3), 10 * step, np.uint8)
        writer.write(ArmMessage(0, time_s, np.zeros(6), np.zeros(6), wrench))
        writer.write(SkillMessage(time_s, "insert", step / 2))
        writer.write(encode_image(ImageMessage("wrist", time_s, time.time(), pixels)))
    writer.close()
    return upload(plant, path.read_bytes())


def download(page, name):
    with page.expect_download() as started:
        link(page, name).click()
    return started.value


def read_results(page):
    matrix = panel(page, "By part and lighting")
    expect(link(matrix, NAME)).to_be_visible()
    choose(page, "Real")
    expect(page.get_by_text("No results yet")).to_be_visible()
    expect(button(page, "Export CSV")).to_be_disabled()
    choose(page, "Simulated")
    matrix.get_by_role("link", name="10 of 19").click()
    expect(page.get_by_role("img", name="Start offsets: 10 seated, 9 failed")).to_be_visible()
    expect(panel(page, "Trend")).to_contain_text("By day")
    expect(panel(page, "Recipe against recipe")).to_contain_text("Recipe 1 seats more often.")
    page.get_by_label("Days").select_option("Choose…")
    page.get_by_label("First day").fill("2026-03-09")
    expect(panel(page, "Summary")).to_contain_text("of 10")
    table = download(page, "Export CSV")
    assert table.suggested_filename == "simulated trials of =1+1 \uff1cb\uff1e ..\uff0fx 轴套 甲.csv"
    assert table.path().read_text("utf-8-sig").count(f",'{NAME},") == 10


def correct_a_trial(page):
    page.get_by_label("Outcome", exact=True).select_option("Blocked")
    expect(panel(page, "Trials").get_by_role("row")).to_have_count(2)
    link(page, "Replay").click()
    expect(page.get_by_role("img", name="Force against depth, over a good trial")).to_be_visible()
    page.get_by_role("slider", name="Time").press("End")
    expect(page.get_by_role("timer")).to_contain_text("depth 10.0 mm")
    expect(panel(page, "Force on the tool")).to_contain_text("Total 18.0 N")
    assert download(page, "Download MCAP").path().read_bytes().startswith(b"\x89MCAP")
    page.get_by_label("Right verdict").select_option("Seated")
    expect(button(page, "Correct verdict")).to_be_disabled()
    page.get_by_label("New note").fill("<b>Gauged</b>")
    button(page, "Correct verdict").click()
    expect(panel(page, "Verdict")).to_contain_text("First verdict: Blocked")
    expect(panel(page, "Notes").get_by_role("paragraph").last).to_have_text("<b>Gauged</b>")


def roll_back_and_import(page):
    link(page, "Recipe").click()
    button(page, "Roll back to recipe 1").click()
    expect(panel(page, "History of use")).to_contain_text("Owner put recipe 1 into use.")
    file = download(page, "Export").path()
    page.goto(re.sub("/recipes/.*", "/parts", page.url))
    link(page, "Import a recipe").click()
    page.locator("input[type=file]").set_input_files(file)
    page.get_by_label("For the cell").select_option("Line 1")
    button(page, "Import").click()
    expect(panel(page, "Versions")).to_contain_text("Needs a proof here")
    expect(button(page, "Use recipe 1")).to_be_disabled()
    expect(page.get_by_role("heading", level=1)).to_contain_text(NAME)


def test_from_the_matrix_to_a_trial_a_rollback_and_a_report(plant, page, tmp_path):
    part = {"part_id": add_part(plant, NAME)}
    teach(plant, **part)
    run(plant, [trial() for _ in range(9)], **part)
    recipe = teach(plant, **part)
    good, bad = (recording(plant, tmp_path / "trial.mcap", force_n) for force_n in (6, 18))
    later = "2026-03-09T09:00"
    misses = [trial("not_found", later) for _ in range(8)]
    *_, blocked = run(
        plant, [*misses, trial(None, later, recording=good), trial("blocked", later, recording=bad)], **part
    )
    url = str(plant.client.base_url)
    with Database(DataFolder(tmp_path).database_url).write() as session:
        sign_in = issue_link(session, url)
    page.goto(sign_in)
    page.goto(f"{url}/results?source=simulated")
    read_results(page)
    correct_a_trial(page)
    roll_back_and_import(page)

    page.goto(f"{url}/results/storage")
    page.get_by_label("Limit for recordings").fill("7")
    button(page, "Save").click()
    expect(panel(page, "Recordings of trials")).to_contain_text("7 GB")

    report = "parts/2/report?source=simulated"
    page.set_viewport_size(PHONE)
    for path in ("results/2/1/seam?source=simulated", f"trials/{blocked}", f"recipes/{recipe}", report):
        page.goto(f"{url}/{path}")
        expect(page.get_by_role("heading", level=1)).to_contain_text(NAME)
        expect(page.get_by_label("Loading")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path
    expect(panel(page, "By lighting")).to_contain_text("11 of 19")
    page.emulate_media(media="print")
    expect(page.get_by_role("button")).to_have_count(0)
    expect(panel(page, "Overhead, by seam")).to_contain_text("In use now: Recipe 1")
