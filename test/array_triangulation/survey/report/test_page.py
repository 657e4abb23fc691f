"""The report in Chromium, as people use it: by mouse, keyboard and touch, at three sizes."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date

import numpy as np
import pytest

pytest.importorskip("playwright")
from playwright.sync_api import expect

from active_localization.benchmarks.report import measure, season
from array_triangulation.survey.report.clips import Clip
from array_triangulation.survey.report.page import write_page
from array_triangulation.survey.season.hours import WorkingDay

SIZES = {"desktop": (1600, 950), "laptop": (1280, 600), "phone": (360, 640)}
NAME = '<img src=x onerror="alert(1)"></script> north of the old beech'
each_size = pytest.mark.parametrize("size", SIZES)

# The least contrast of any text against the nearest background behind it, as WCAG defines it.
CONTRAST = """() => {
  const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(v => v / 255)
    .map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4)
    .reduce((sum, v, n) => sum + v * [0.2126, 0.7152, 0.0722][n], 0.05);
  const behind = e => (c => c.startsWith("rgba") ? behind(e.parentElement) : c)(
    getComputedStyle(e).backgroundColor);
  const texts = [...document.body.querySelectorAll("*")].filter(e => e.checkVisibility()
    && [...e.childNodes].some(node => node.nodeType === 3 && node.data.trim()));
  return [Math.min(...texts.map(e => light(behind(e)) / light(getComputedStyle(e).color))),
    Math.min(...texts.map(e => parseFloat(getComputedStyle(e).fontSize)))];
}"""

CENTRES = """() => [...[...document.querySelectorAll("#map .station")].slice(0, 2), byId("map")]
  .map(e => e.getBoundingClientRect()).map(r => [r.x + r.width / 2, r.y + r.height / 2])"""


@pytest.fixture(scope="module")
def page():
    """Events 1 to 5 are at one perch, apart from the rest."""
    page = season(120)
    for key, value in {"x_m": -0.001, "y_m": 125, "sigma_m": 0.5, "label": "source"}.items():
        page.events[key][:5] = [value] * 5
    page.events["species"][:5] = [NAME] * 5
    page.events["y_m"][5:] = np.minimum(page.events["y_m"][5:], 90).tolist()
    stations = [replace(page.stations[0], name=NAME, x_m=-0.001), *page.stations[1:]]
    hours = [
        WorkingDay(one.name, date(2026, 5, 1), min(n, 3), n // 3, 0)
        for n, one in enumerate(stations)
    ]
    return replace(
        page,
        stations=stations,
        areas=page.areas[:5],
        warnings=[NAME],
        hours=hours,
        notes=NAME,
        clips=dict.fromkeys([1, 4], Clip(b"", b"", 1, 8000)),
    )


@pytest.fixture(scope="module")
def report(page, tmp_path_factory):
    write_page(page, path := tmp_path_factory.mktemp("report") / "report.html")
    return path


def shown(page, keep=lambda event: True):
    """The events that a filter should leave, without the ghosts."""
    rows = zip(*page.events.values(), strict=True)
    events = [dict(zip(page.events, row, strict=True)) for row in rows]
    return [event for event in events if event["label"] != "ghost" and keep(event)]


def listed(tab):
    return int(tab.inner_text("#count").split()[0])


def chosen(tab):
    return int(re.match(r"Event (\d+)", tab.inner_text("#heading"))[1])


def centre(tab, selector):
    box = tab.locator(selector).first.bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def view(tab):
    """Where the first recorder is in the map, and how far from it the second."""
    # In one look, since the page may still be scrolling.
    first, second, middle = np.array(tab.evaluate(CENTRES))
    return first - middle, np.linalg.norm(second - first)


def drag(tab, start, step):
    tab.mouse.move(*start)
    tab.mouse.down()
    tab.mouse.move(*(start + step), steps=3)
    tab.mouse.up()


def swipe(tab, *fingers):
    """Each finger is a start and a step."""
    screen = tab.context.new_cdp_session(tab)
    for kind, share in ("Start", 0), *(("Move", n / 4) for n in (1, 2, 3, 4, 4)), ("End", None):
        points = [] if share is None else [start + share * np.array(by) for start, by in fingers]
        touches = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(points)]
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": touches})
        tab.evaluate("new Promise(requestAnimationFrame)")


def test_a_season_with_some_unreliable_events_shows_the_others_too(open_report, page, tmp_path):
    labels = ["unreliable"] * 5 + page.events["label"][5:]
    counts = {name: labels.count(name) for name in ("source", "ghost", "noise", "unreliable")}
    mixed = replace(page, events=page.events | {"label": labels}, counts=counts)
    write_page(mixed, tmp_path / "report.html")
    tab = open_report(tmp_path / "report.html", *SIZES["laptop"])
    assert listed(tab) == len(shown(page))
    assert f"{counts['source'] + 5} songs" in tab.inner_text("#summary")
    tab.uncheck("#source")
    assert listed(tab) == 5 + counts["noise"]


@each_size
def test_it_explains_itself_and_fits_the_screen(open_report, report, size):
    tab = open_report(report, *SIZES[size], touch=size == "phone")
    assert re.search(
        r"9 mono recorders listened from 1\sMay\s2026 05:30", tab.inner_text("#summary")
    )
    for word in "Source:", "Noise:", "Ghost:", "A mono recorder", "Song post:":
        assert word in tab.inner_text("#key")
    text = tab.inner_text("body")
    assert "standard deviation" in text and not re.search(r"[-−]0\.0+\b|NaN|null|undefined", text)
    for part in ".warning", "#map", "#lanes", "#list", "#stations", "#heading", "#hours":
        assert NAME in tab.inner_text(part)
    assert tab.evaluate("document.documentElement.scrollWidth") == SIZES[size][0]
    assert tab.evaluate("list.scrollWidth <= list.parentElement.clientWidth")
    assert 250 < tab.locator("#map").bounding_box()["height"] < 0.8 * SIZES[size][1]
    assert tab.locator("#hours td").all_inner_texts()[:2] == ["off", "0:00:00 of 1:00:00"]
    contrast, font_px = tab.evaluate(CONTRAST)
    assert contrast >= 4.5 and font_px >= 12


def test_filters_change_the_list_the_map_the_counts_and_the_choice(open_report, report, page):
    tab = open_report(report, *SIZES["laptop"])
    tab.click("#fit")

    def check(keep):
        events = shown(page, keep)
        dots = tab.locator("#map .dot").all_inner_texts()
        assert listed(tab) == len(events) == sum(int(dot or 1) for dot in dots) > 0
        assert chosen(tab) in [event["event"] for event in events]
        sources = sum(event["label"] == "source" for event in events)
        assert tab.inner_text("#source + span") == f"({sources})"
        assert tab.inner_text("#species :checked").endswith(f"({len(events)})")

    check(lambda event: True)
    tab.check("#audible")
    check(lambda event: event["event"] in page.clips)
    tab.uncheck("#audible")
    tab.fill("#sigma", "0.4")
    check(lambda event: event["sigma_m"] <= 0.4)
    tab.fill("#score", "0.3")
    tab.fill("#confidence", "0.2")
    check(lambda e: e["sigma_m"] <= 0.4 and e["score"] >= 0.3 and e["confidence"] >= 0.2)
    tab.click("#clear")
    tab.select_option("#species", index=2)
    check(lambda event: event["species"] == "Species 1")
    tab.click("#clear")
    tab.select_option("#day", index=3)
    day = sorted({time_s // 86400 for time_s in page.events["clock_s"]})[2]
    check(lambda event: event["clock_s"] // 86400 == day)
    assert "05:30:00 to 08:30:00" in tab.inner_text("#range")
    tab.fill("#sigma", "0")
    assert listed(tab) == 0 and "No event" in tab.inner_text("#heading")
    assert not tab.locator("#map .dot, #map .ellipse, #facts dd").count()
    tab.click("#clear")
    tab.check("#ghost")
    assert listed(tab) == 120


@each_size
def test_by_mouse(open_report, report, page, size):
    tab = open_report(report, *SIZES[size])
    for sign in 1, -1:
        tab.click("#list th:has-text('σ')")
        cells = tab.locator("#list tbody tr").evaluate_all("rows => rows.map(row => row.id)")
        events = sorted(shown(page), key=lambda event: sign * event["sigma_m"])
        assert cells == [f"event-{event['event']}" for event in events[:10]]
    tab.click("#page-on")
    tab.click("#list tbody tr >> nth=2")
    assert chosen(tab) == events[12]["event"]

    tab.click("#fit")
    tab.click("#map [title='5 events']")
    assert listed(tab) == 5 and chosen(tab) == 1
    before, (_, scale) = centre(tab, ".crosshair") - centre(tab, "#map"), view(tab)
    tab.click("#zoom-in")
    assert centre(tab, ".crosshair") - centre(tab, "#map") == pytest.approx(before, abs=2)
    assert view(tab)[1] == pytest.approx(2 * scale, abs=3)
    tab.hover("#map")
    place = view(tab)[0]
    drag(tab, centre(tab, "#map"), [40, 30])
    assert view(tab)[0] - place == pytest.approx([40, 30], abs=2)
    ticks = tab.inner_text("#grid-x")
    tab.mouse.wheel(0, -300)
    expect(tab.locator("#grid-x")).not_to_have_text(ticks, use_inner_text=True, timeout=60_000)
    assert view(tab)[1] > 2.5 * scale

    tab.click("#leave-dot")
    tab.hover("#plot")
    drag(tab, centre(tab, "#plot"), [-centre(tab, "#plot")[0] + 1, 0])
    middle_s = np.mean([page.stations[0].spans_s[0][0], page.stations[0].spans_s[-1][1]])
    assert abs(listed(tab) - len(shown(page, lambda event: event["clock_s"] < middle_s))) <= 2
    tab.click("#always")
    assert listed(tab) == len(shown(page))


@each_size
def test_by_keyboard(open_report, report, page, size):
    tab, numbers = open_report(report, *SIZES[size]), [event["event"] for event in shown(page)]
    stops = []
    while "stations-title" not in stops[-1:]:
        tab.keyboard.press("Tab")
        stops.append(
            tab.evaluate("(e => e.id || e.getAttribute('aria-labelledby'))(document.activeElement)")
        )
        assert len(stops) < 35
    assert {"species", "sigma", "map", "next", "narrow"} < set(stops) and stops.count("list") == 1

    tab.focus("#list")
    for key, row in (
        ("n", 1),
        ("ArrowDown", 2),
        ("p", 1),
        ("PageDown", 10),
        ("ArrowUp", 9),
        ("End", -1),
    ):
        tab.keyboard.press(key)
        assert chosen(tab) == numbers[row]
        assert tab.get_attribute("#list [aria-selected=true]", "id") == f"event-{numbers[row]}"
    tab.keyboard.press("Tab")
    tab.keyboard.press("Enter")
    assert (
        tab.locator("#list [aria-sort$=ending]").count() == 1
        and tab.inner_text("#rows") == "Rows 1 to 10"
    )

    tab.focus("#map")
    scale = view(tab)[1]
    tab.keyboard.press("+")
    assert view(tab)[1] == pytest.approx(2 * scale, abs=3)
    tab.press("#narrow", "Enter")
    assert 0 < listed(tab) < len(numbers) / 2


@each_size
def test_by_touch(open_report, report, page, size):
    tab = open_report(report, *SIZES[size], touch=True)
    tab.locator("#map").scroll_into_view_if_needed()
    assert "two fingers" in tab.inner_text("main")
    tab.tap("#next")
    assert chosen(tab) == 2
    tab.tap("#map [title='5 events']")
    assert listed(tab) == 5
    tab.tap("#leave-dot")

    for part in "#map", "#plot":
        tab.locator(part).evaluate("e => e.scrollIntoView({block: 'center'})")
        place, top = view(tab)[0], tab.evaluate("scrollY")
        swipe(tab, (centre(tab, part), [3, -60 if part == "#map" else 60]))
        assert tab.evaluate("scrollY") != top and listed(tab) == len(shown(page))
        assert view(tab)[0] == pytest.approx(place, abs=1)
    swipe(tab, (centre(tab, "#plot"), [-80, 2]))
    assert 0 < listed(tab) < len(shown(page))

    tab.locator("#map").evaluate("e => e.scrollIntoView({block: 'center'})")
    scale, middle = view(tab)[1], centre(tab, "#map")
    swipe(tab, (middle - [40, 0], [-40, 0]), (middle + np.array([40, 0]), [40, 0]))
    assert view(tab)[1] == pytest.approx(2 * scale, rel=0.1)
    assert tab.evaluate("visualViewport.scale") == 1


def test_a_survey_with_no_events(open_report, tmp_path):
    write_page(replace(season(0), dated=False), tmp_path / "report.html")
    tab = open_report(tmp_path / "report.html", *SIZES["laptop"])
    for button in "#next", "#fit", "#zoom-in", "#narrow", "#plot", "#page-on":
        tab.click(button, force=True)
    assert tab.inner_text("#heading") == "No sound was placed"


@pytest.mark.usefixtures("browser_installed")
def test_the_benchmark_counts_the_events():
    with ThreadPoolExecutor(1) as thread:  # A thread has one Playwright, and ours is in use.
        (line,) = thread.submit(measure, count=300, rounds=1).result()
    assert line.agrees and line.value > 0
