"""The set-up page, with the virtual controller as the robot."""

import json
import time

import numpy as np
import pytest
from playwright.sync_api import expect

from pegwise.bench.console import Console
from pegwise.bench.ur_rig import Rig
from tests.console.driver import button, expect_state, link, panel
from tests.hardware.plant import Plant, again_if_frozen, until

SLOW = {"timeout": 90_000}


@pytest.fixture(scope="module")
def rig():
    with Rig("cb3") as rig:
        yield rig


def tip_mm(rig):
    return 1000 * np.array(rig.ask("state")["tcp_pose"][:3])


def add_cell(page, faults, rig):
    link(page, "Add a real cell").click()
    expect(page.get_by_label("Robot address")).to_have_value("")
    page.get_by_label("Cell name").fill("Bench")
    with faults.expected("422"):
        button(page, "Add cell").click()
        expect(page.get_by_label("Robot address")).to_have_attribute("aria-invalid", "true")
    page.get_by_role("button", name="Paste a set-up").click()
    page.get_by_label("Set-up as JSON").fill("[1]")
    expect(page.get_by_text("This is not a set-up")).to_be_visible()
    page.get_by_label("Set-up as JSON").fill(
        json.dumps(rig.setup.with_push_record("").model_dump(), indent=1)
    )
    expect(page.get_by_label("Robot address")).to_have_value(rig.host)
    button(page, "Add cell").click()
    expect(page.get_by_role("banner")).to_contain_text("REAL")
    expect(page.get_by_label("Cell state")).to_have_text("Idle", **SLOW)


def confirm_force(page, rig):
    rig.ask("switches", slider=0.5)
    button(page, "Check now").click()
    expect(panel(page, "Preflight")).to_contain_text("speed slider is at 50%", **SLOW)
    expect(panel(page, "Preflight")).to_contain_text("hand push")
    expect(button(page, "Jog")).to_be_disabled()
    rig.clear()
    button(page, "Hand push").click()
    for asked, force_n in (("upward", [0, 0, 15]), ("Let go", [0, 0, 0]), ("+x", [15, 0, 0])):
        expect(panel(page, "Current job")).to_contain_text(asked, **SLOW)
        rig.ask("push", force_n=force_n)
    expect(panel(page, "Steps")).to_contain_text("direction is confirmed")
    rig.clear()


def test_from_a_pasted_setup_to_a_halt(page, faults, rig, tmp_path):
    with Console(tmp_path / "data") as console:
        plant = Plant(console)
        page.goto(console.post("/links")["url"])
        page.goto(f"{console.url}/setup")
        add_cell(page, faults, rig)
        confirm_force(page, rig)
        place = plant.new_part()

        def jog_and_take_the_pose():
            plant.idle()
            page.goto(f"{console.url}/setup")
            button(page, "Jog").click()
            expect(page.get_by_role("figure", name="Wrist camera")).to_contain_text("Live", **SLOW)
            seated_mm = tip_mm(rig)
            while tip_mm(rig)[2] < seated_mm[2] + 3:
                button(page, "Up").click(delay=1000)
            time.sleep(0.5)
            left_mm = tip_mm(rig)
            button(page, "Tip check, mm: use the present pose").click()
            button(page, "Finish").click()
            expect_state(page, "Idle")
            assert tip_mm(rig) == pytest.approx(left_mm, abs=0.05)
            button(page, "Save set-up").click()
            expect(page.get_by_text("Saved.")).to_be_visible()
            saved = console.get(f"/cells/{plant.id}/setup")
            assert saved["setup"]["tip_check_mm"] == pytest.approx(left_mm, abs=0.1)
            assert saved["force_confirmed"]

        def teach_until_a_fault():
            plant.fit(rig)
            page.goto(f"{console.url}/?part={place['part_id']}")
            seated_mm = tip_mm(rig)
            button(page, "Teach").click()
            expect(panel(page, "Space for Teach")).to_contain_text("keeps the tip within", **SLOW)
            assert tip_mm(rig) == pytest.approx(seated_mm, abs=0.02)
            button(page, "It is clear: start moving").click()
            until(lambda: np.linalg.norm(tip_mm(rig) - seated_mm) > 0.3, 20)
            rig.ask("switches", emergency_stop=True)
            expect_state(page, "Halted")
            expect(page.get_by_text("An emergency stop is pressed").first).to_be_visible()

        again_if_frozen(rig, jog_and_take_the_pose)
        again_if_frozen(rig, teach_until_a_fault)

        page.get_by_role("combobox", name="Cell on screen").last.click()
        page.get_by_role("option", name="Simulated cell").click()
        expect(page.get_by_role("banner")).to_contain_text("SIMULATED")
        expect_state(page, "Idle")
        page.close()  # before its server
