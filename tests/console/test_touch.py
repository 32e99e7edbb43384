"""A new part's way to running by touch, as an operator walks it."""

import re
import time
from itertools import islice

import msgpack
from playwright.sync_api import expect

from tests.console.driver import JOB_MS, button, choose, go, link, new_cube, panel, step


def speeds_mm_s(console, after_s=0.0):
    """The arm's own speed from `after_s` on, since a busy browser's readouts can lag."""
    from_s, first = time.time() + after_s, True
    with console.watch("sim") as viewer:
        while True:
            message = msgpack.unpackb(viewer.recv(20))
            viewer.send(msgpack.packb({"ack": message["stream"]}))
            if message["stream"] == "samples" and message["wall_s"] > from_s:
                if not first:  # which holds older samples too
                    yield from message["speed_mm_s"]
                first = False


def expect_standing(console):
    assert max(islice(speeds_mm_s(console, 0.6), 40)) < 0.5


def hold_up(page, console):
    """Returns once the peg is rising, with the mouse button still down."""
    expect(button(page, "Up")).to_be_enabled()
    page.mouse.up()
    button(page, "Up").hover()
    page.mouse.down()
    assert any(speed > 3 for speed in islice(speeds_mm_s(console), 1000))


def jog_by_gamepad(page, console):
    """No browser lets a test plug one in, so the page is handed what its API would give."""
    page.evaluate("""() => {
        window.pad = {mapping: "standard", axes: [0, 0, 0, -1], buttons: Array.from({length: 6}, () => ({}))};
        navigator.getGamepads = () => [null, window.pad];
    }""")
    expect_standing(console)
    expect(button(page, "Up")).to_be_enabled()
    page.evaluate("pad.buttons[5].pressed = true")
    assert any(speed > 3 for speed in islice(speeds_mm_s(console), 1000))
    page.evaluate("pad.buttons[5].pressed = false")
    expect_standing(console)


def jog_one(page, console, other):
    """The mouse button stays down through each way in which a hold can end."""
    page.get_by_label("Disassemblies", exact=True).fill("1")
    page.get_by_role("combobox", name="Taken out by").click()
    page.get_by_role("option", name="Me, jogging").click()
    button(page, "Collect").click()
    expect(panel(page, "Jog")).to_contain_text("Raise the peg")
    expect(button(page, "The peg is out")).to_be_disabled()
    jog_by_gamepad(page, console)
    hold_up(page, console)
    page.evaluate("dispatchEvent(new Event('blur'))")
    expect_standing(console)
    hold_up(page, console)
    button(page, "Up").dispatch_event("pointercancel", {"pointerId": 1})
    expect_standing(console)
    other.goto(page.url)
    expect(panel(other, "Jog")).to_contain_text("Another page has the jog controls")
    page.mouse.up()
    go(page, "Jobs")
    hold_up(other, console)
    page.go_back()
    other.close()
    expect_standing(console)
    expect(button(page, "Up")).to_be_enabled()
    button(page, "Up").focus()
    page.keyboard.down("PageUp")
    expect(button(page, "The peg is out")).to_be_enabled()
    page.keyboard.up("PageUp")
    button(page, "The peg is out").click()
    expect(panel(page, "Jog")).to_contain_text("Stand clear. The arm moves by itself in")


def replay_one(page):
    link(page, "Replay").first.click()
    frame = page.get_by_role("figure", name="Skill's frame")
    flow = page.get_by_role("figure", name="Tactile flow")
    button(page, "Play").click()
    expect(page.get_by_role("timer")).not_to_contain_text("0.0 of")
    button(page, "Pause").click()
    before = frame.screenshot(), flow.screenshot()
    page.get_by_role("slider", name="Time").press("End")
    expect(page.get_by_role("timer")).to_contain_text("Seated")
    assert frame.screenshot() != before[0] and flow.screenshot() != before[1]
    with page.expect_download() as download:
        link(page, "Download MCAP").click()
    assert download.value.path().read_bytes().startswith(b"\x89MCAP")
    button(page, "Back").click()


def seeded(route):
    """The console leaves the seed to chance, and a proof on a hard piece may rightly fail."""
    route.continue_(post_data=route.request.post_data_json | {"seed": 1})


def test_the_guided_chain(page, console):
    page.route(
        "**/api/jobs", lambda route: seeded(route) if route.request.method == "POST" else route.continue_()
    )
    page.goto(console.post("/links")["url"])
    new_cube(page, "Red cube")
    step(page, "Run").get_by_role("button").click()
    expect(step(page, "Run")).to_contain_text("Prove one first")
    step(page, "Line up the camera").get_by_role("button").click()
    choose(page, "As fast as possible")
    button(page, "Line up").click()
    expect(panel(page, "Camera line-up")).to_contain_text("leave the camera as it is", timeout=JOB_MS)
    button(page, "Next: Collect disassemblies").click()

    page.get_by_label("Disassemblies", exact=True).fill("1")
    button(page, "Collect").click()
    collect = step(page, "Collect disassemblies")
    expect(collect).to_contain_text("1 of 20 kept", timeout=JOB_MS)
    jog_one(page, console, page.context.new_page())
    expect(collect).to_contain_text("2 of 20 kept", timeout=JOB_MS)
    expect(page.get_by_role("img", name="Start offsets of 2 demonstrations")).to_be_visible()
    replay_one(page)
    button(page, "Discard").last.click()
    expect(collect).to_contain_text("1 of 20 kept")

    step(page, "Train on").get_by_role("button").click()
    button(page, "Train").click()
    expect(step(page, "Train on")).to_contain_text("Running")
    page.reload()
    expect(step(page, "Line up the camera")).to_contain_text("Done")
    button(page, "Cancel job").click()
    expect(step(page, "Train on")).to_contain_text("Cancelled", timeout=JOB_MS)

    choose(page, "As fast as possible")
    step(page, "Prove").get_by_role("button").click()
    button(page, "Prove").click()
    expect(step(page, "Prove")).to_contain_text(re.compile("recipe is (not )?in use"), timeout=JOB_MS)
    assert "All 10 proof insertions passed" in step(page, "Prove").inner_text()
    button(page, "Next: Run").click()
    page.get_by_label("Insertions", exact=True).fill("2")
    button(page, "Run").click()
    expect(step(page, "Run")).to_contain_text("Done", timeout=JOB_MS)
    go(page, "Results")
    expect(page.get_by_role("row", name="Red cube")).to_contain_text(re.compile(r"Touch skill.*of 2"))
