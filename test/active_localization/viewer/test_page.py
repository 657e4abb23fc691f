"""The view in Chromium, on real graphs, by mouse on a laptop and by touch on a phone."""

import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest

pytest.importorskip("rclpy")
pytest.importorskip("playwright")
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from playwright.sync_api import expect

from active_localization.benchmarks.report import chromium
from array_triangulation.doa_table import doa_rows
from array_triangulation.ros.display import site_markers
from array_triangulation.settings import LiveSiteSettings
from array_triangulation.site_file.live import live_site
from audition_core.position_table import POSITION_ROW
from audition_core.ros.messages import header, status_message, table_message
from audition_core.ros.node import LATCHED
from sim_bridge.site.files import write_layout

SIZES = {"laptop": (1280, 600), "phone": (360, 640)}
HANG_MS = 180_000
MARKUP = '<img src=x onerror="alert(1)"> **b**'
PAINTED = """([red, green, blue]) => {
  const canvas = document.querySelector("#map canvas");
  const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.some((value, at) => at % 4 === 0 && data[at + 3] > 100
    && Math.hypot(value - red, data[at + 1] - green, data[at + 2] - blue) < 8);
}"""
HEARD, CHOSEN, FREE = (217, 154, 0), (26, 86, 219), (255, 255, 255)


@contextmanager
def command(*arguments):
    """Gives the view's address, and expects a clean end at Ctrl-C."""
    line = [sys.executable, "-m", "active_localization", *arguments, "--set=open_browser=false"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as run:
        try:
            yield next(filter(None, (re.search(r"http://\S+/", each) for each in run.stdout)))[0]
        finally:
            run.send_signal(signal.SIGINT)
            rest = run.stdout.read()
    assert run.returncode == 0 and "Traceback" not in rest, rest


@pytest.fixture(scope="module")
def browser(browser_installed):
    with chromium() as browser:
        expect.set_options(timeout=HANG_MS)
        yield browser
        expect.set_options(timeout=None)


@pytest.fixture(scope="module")
def simulation():
    scene = "room_length_m=5", "room_width_m=4", "max_pause_s=0.5", "source_height_range_m=0"
    with command(
        "sim", "--view", "--t60=0", "--namespace=seen", *(f"--set={each}" for each in scene)
    ) as url:
        yield url


@contextmanager
def opened(browser, url, size="laptop"):
    """A tab, which may raise no error, and ask for nothing from anywhere else."""
    (width, height), touch, asked, faults = SIZES[size], size == "phone", [], []
    tab = browser.new_page(
        viewport={"width": width, "height": height}, has_touch=touch, is_mobile=touch
    )
    tab.set_default_timeout(HANG_MS)
    tab.on("pageerror", lambda error: faults.append(error.stack))
    tab.on("console", lambda line: line.type == "error" and faults.append(line.text))
    tab.on("request", lambda request: asked.append(request.url))
    tab.on("websocket", lambda socket: asked.append(socket.url.replace("ws", "http", 1)))
    tab.goto(url)
    try:
        yield tab
    finally:
        tab.close()
    assert not faults and f"{url}socket" in asked
    assert not [each for each in asked if not each.startswith((url, "data:"))]


def until(tab, condition):
    for _ in range(HANG_MS // 300):
        if condition():
            return
        tab.wait_for_timeout(300)
    pytest.fail("timed out")


def pins(tab, style):
    """Their middles (n, 2) in pixels."""
    middle = "e => (r => [r.x + r.width / 2, r.y + r.height / 2])(e.getBoundingClientRect())"
    return np.reshape(tab.eval_on_selector_all(f"#map .{style}", f"l => l.map({middle})"), (-1, 2))


def pixels_per_m(tab):
    return np.linalg.norm(np.subtract(*pins(tab, "axis"))) / np.hypot(0.6, 0.6)


def is_near(tab, style, place, within_m):
    gaps = np.linalg.norm(pins(tab, style) - place, axis=1)
    return (gaps < within_m * pixels_per_m(tab)).any()


def free_place(tab):
    """In the room, and far from the robot and the sources."""
    box, taken = tab.locator("#map").bounding_box(), [*pins(tab, "robot"), *pins(tab, "truth")]
    offsets = pixels_per_m(tab) * np.array([[x, y] for x in (-1.5, 0, 1.5) for y in (-1, 1)])
    places = np.array([box["width"], box["height"]]) / 2 + offsets
    return places[np.linalg.norm(places[:, None] - taken, axis=2).min(axis=1).argmax()].tolist()


def drag(tab, start, end, touch):
    if touch:
        send = tab.context.new_cdp_session(tab).send
        for kind, (x, y) in zip(
            ["Start", *["Move"] * 3], np.linspace(start, end, 4).tolist(), strict=True
        ):
            points = [{"x": x, "y": y}]
            send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
        send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    else:
        tab.mouse.move(*start)
        tab.mouse.down()
        tab.mouse.move(*end, steps=3)
        tab.mouse.up()


def press(tab, name):
    tab.get_by_role("button", name=name).click()


@pytest.mark.parametrize("size", SIZES)
def test_the_belief_follows_a_source_that_is_dragged(browser, simulation, size):
    with opened(browser, simulation, size) as tab:
        until(tab, lambda: len(pins(tab, "robot")) and len(pins(tab, "movable")))
        press(tab, "Stop")
        expect(tab.locator("#task .state")).to_have_text("cancelled")
        place = free_place(tab)
        assert not is_near(tab, "truth", place, 1.0)
        drag(tab, pins(tab, "truth")[0].tolist(), place, size == "phone")
        press(tab, "Search")
        expect(tab.locator("#task .state")).to_have_text("searching")
        until(tab, lambda: is_near(tab, "source", pins(tab, "truth")[0], 0.4))
        assert is_near(tab, "truth", place, 0.3)
        for colour in HEARD, FREE:
            until(tab, lambda colour=colour: tab.evaluate(PAINTED, colour))
        expect(tab.locator("#levels")).to_contain_text("noise floor")
        expect(tab.locator("#list tbody tr").first).to_be_visible()
        assert tab.evaluate("document.documentElement.scrollWidth") == SIZES[size][0]


def test_a_simulation_takes_a_call_a_goal_and_another_source(browser, simulation, ros):
    def listened_to():
        topics = ros.get_subscriber_names_and_types_by_node("viewer", "/seen")
        return {name for name, _ in topics}

    with opened(browser, simulation, "phone") as tab:
        until(tab, lambda: len(pins(tab, "robot")) and len(pins(tab, "movable")))
        press(tab, "Call the robot")
        expect(tab.locator("#task .state")).to_have_text(re.compile("approaching|arrived"))
        expect(tab.locator("#task .name")).to_have_text("Task: approach")
        expect(tab.locator("#levels")).to_have_css("opacity", "1")
        tab.locator("#where").scroll_into_view_if_needed()
        expect(tab.get_by_role("button", name="Stop")).to_be_in_viewport(ratio=1)
        press(tab, "Set a goal")
        tab.touchscreen.tap(*(place := free_place(tab)))
        until(tab, lambda: is_near(tab, "goal", place, 0.3))
        until(tab, lambda: tab.evaluate(PAINTED, CHOSEN))
        press(tab, "Stop")
        press(tab, "Add a source")
        tab.touchscreen.tap(350, 150)
        expect(tab.locator("#banner")).to_contain_text("no free floor")
        press(tab, "Add a source")
        tab.touchscreen.tap(*free_place(tab))
        expect(tab.locator("#map .truth")).to_have_count(2)
        until(tab, lambda: ("viewer", "/seen") in ros.get_node_names_and_namespaces())
        until(tab, listened_to)
        assert not [name for name in listened_to() if re.search("audio|separated", name)]
    ros.wait_for(lambda: not listened_to())


def test_view_finds_a_site_and_shows_its_text_as_text(browser, ros, tmp_path):
    write_layout(path := tmp_path / "site.yaml", tmp_path / "mics.csv")
    site = live_site(LiveSiteSettings(site=str(path)))
    rows = np.zeros(2, POSITION_ROW)
    rows["x"], rows["label"], rows["covariance"] = [1, 2], [0, 2], np.eye(2).ravel() / 10
    markers = site_markers(header(0, "site"), site, rows)
    next(each for each in markers.markers if each.text == "b").text = MARKUP
    fault = status_message("/wood/array_a", False, MARKUP, {})
    fault.level = DiagnosticStatus.ERROR
    messages = {
        "/wood/sources/markers": markers,
        "/wood/sources/positions": table_message(rows, 0, "site"),
        "/wood/a/doa": table_message(doa_rows(0, 1, np.eye(1, 3)), 0, "a"),
        "/wood/task/status": status_message("task", True, "idle", {"reason": MARKUP}),
        "/diagnostics": DiagnosticArray(status=[fault, status_message("/other/n", True, "", {})]),
    }
    senders = {ros.create_publisher(type(m), t, LATCHED): m for t, m in messages.items()}

    def shows(condition):
        until(tab, lambda: [s.publish(m) for s, m in senders.items()] and condition())

    with (
        command("view", "--namespace=wood", "--host=127.0.0.2") as url,
        opened(browser, url) as tab,
    ):
        shows(lambda: tab.evaluate(PAINTED, HEARD))
        shows(lambda: tab.locator("#health .error").count() and tab.is_visible("#counts"))
        for part in "#map .array", "#task", "#health", "#banner":
            shows(lambda part=part: MARKUP in "".join(tab.locator(part).all_text_contents()))
        assert tab.locator("img").count() == 0 and tab.locator("#health li").count() == 1
        assert re.fullmatch(r"(\d+) source, 0 ghost, \1 noise", tab.inner_text("#counts p"))
        assert "read-only" in tab.inner_text("#where") and not tab.is_visible("#orders")
        expect(tab.locator("#banner")).to_have_text("Nothing is published in /wood")
        expect(tab.locator("#health")).to_have_css("opacity", "0.4")
