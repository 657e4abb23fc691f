"""A survey's report in headless Chromium: from a click or a key to the next picture."""

import shutil
import statistics
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import Browser, sync_playwright
from playwright.sync_api import Page as Tab

from active_localization.benchmarks.table import Check, Line, figure
from array_triangulation.survey.event_table import EVENT_LABELS
from array_triangulation.survey.report.page import EVENT_KEYS, Page, Station, write_page

_FIRST_DAWN_S = 1_777_613_400  # 1 May 2026, 05:30.
_DAY_S, _MORNING_S, _DAYS = 86_400, 10_800, 60
_SPECIES, _POSTS = 12, 150
_NEXT_PICTURE = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


@contextmanager
def chromium() -> Iterator[Browser]:
    """The one on the PATH."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu"]
        )
        yield browser
        browser.close()


def season(count: int) -> Page:
    """Two months of mornings, with events at song posts and all over a grid of nine recorders."""
    rng = np.random.default_rng(0)
    dawns_s = _FIRST_DAWN_S + _DAY_S * np.arange(_DAYS)
    posts_m, post = rng.uniform(-20, 90, (_POSTS, 2)), rng.integers(_POSTS, size=count)
    sigmas_m = rng.lognormal(-0.7, 0.8, count)
    x, y = posts_m[post].T + sigmas_m * rng.standard_t(2, (2, count)).clip(-30, 30)
    numbers = {
        "clock_s": np.sort(rng.choice(dawns_s, count) + rng.uniform(0, _MORNING_S - 4, count)),
        "length_s": rng.uniform(0.3, 4, count),
        **dict(zip(("confidence", "score", "z_m"), rng.random((3, count)), strict=True)),
        **{"x_m": x, "y_m": y, "sigma_m": sigmas_m, "cov_xy_m2": 0 * x},
        **dict.fromkeys(("cov_xx_m2", "cov_yy_m2"), sigmas_m**2),
    }
    events: dict[str, list[Any]] = {key: [None] * count for key in EVENT_KEYS}
    events |= {key: values.round(3).tolist() for key, values in numbers.items()}
    events |= {
        "event": list(range(1, count + 1)),
        "label": rng.choice(EVENT_LABELS[:3], count, p=[0.9, 0.09, 0.01]).tolist(),
        "species": [f"Species {number % _SPECIES + 1}" for number in post],
        "arrays": ["1; 2; 4; 5"] * count,
        "evidence": ["sound"] * count,
    }
    spans_s = np.c_[dawns_s, dawns_s + _MORNING_S].tolist()
    stations = [Station(str(n + 1), 35 * (n % 3), 35 * (n // 3), 0.1, spans_s) for n in range(9)]
    corners = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    areas = [
        {"kind": "song post", "species": None, "outline_m": (post_m + corners).tolist()}
        for post_m in posts_m
    ]
    counts = dict.fromkeys(EVENT_LABELS, 0) | Counter(events["label"])
    return Page("Season", "Simulated", counts, stations, events, dated=True, areas=areas)


def measure(count: int = 50_000, rounds: int = 3) -> list[Line]:
    """In CPU time of the page's thread. The slowest kind of action counts, by its median."""
    page = season(count)
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        write_page(page, path := Path(folder, "report.html"))
        tab = browser.new_page(viewport={"width": 1366, "height": 768})
        meter = tab.context.new_cdp_session(tab)
        meter.send("Performance.enable")

        def cpu_ms() -> float:
            tab.evaluate(_NEXT_PICTURE)
            metrics = meter.send("Performance.getMetrics")["metrics"]
            return 1000 * next(one["value"] for one in metrics if one["name"] == "ThreadTime")

        tab.goto(path.as_uri())
        opening_ms = cpu_ms()
        times_ms: dict[str, list[float]] = {}
        for name, action in rounds * list(_actions(tab).items()):
            before_ms = cpu_ms()
            action()
            times_ms.setdefault(name, []).append(cpu_ms() - before_ms)
        tab.fill("#sigma", "0.5")
        shown = int(tab.inner_text("#count").split()[0].replace(",", ""))
    pairs = zip(page.events["label"], page.events["sigma_m"], strict=True)
    expected = sum(label != "ghost" and sigma_m <= 0.5 for label, sigma_m in pairs)
    medians_ms = {name: statistics.median(own) for name, own in times_ms.items()}
    slowest = max(medians_ms, key=medians_ms.__getitem__)
    return [
        Line(
            "report",
            f"The report of {count:,} events: slowest answer",
            medians_ms[slowest],
            "ms",
            f"to {slowest}; median of {len(medians_ms)} actions "
            f"{figure(statistics.median(medians_ms.values()), 'ms')}; "
            f"opens in {figure(opening_ms, 'ms')}",
            [Check("events miscounted", abs(shown - expected), 0)],
            at_most=200,
        )
    ]


def _actions(tab: Tab) -> dict[str, Callable[[], object]]:
    """They leave the page as they found it."""

    def drag(target: str) -> None:
        tab.hover(target, position={"x": 60, "y": 30})
        tab.mouse.down()
        tab.hover(target, position={"x": 400, "y": 40})
        tab.mouse.up()

    return {
        "show ghosts": lambda: tab.click("#ghost"),
        "sort by σ": lambda: tab.click("#list th:has-text('σ')"),
        "sort by species": lambda: tab.click("#list th:has-text('Species')"),
        "step on": lambda: tab.keyboard.press("n"),
        "zoom in": lambda: tab.click("#zoom-in"),
        "drag the map": lambda: drag("#map"),
        "zoom out": lambda: tab.click("#zoom-out"),
        "fit all": lambda: tab.click("#fit"),
        "choose a dot": lambda: tab.locator("#map .several").first.click(force=True),
        "filter by score": lambda: tab.fill("#score", "0.05"),
        "choose a time": lambda: tab.click("#plot"),
        "filter by time": lambda: drag("#plot"),
        "filter by species": lambda: tab.select_option("#species", index=1),
        "filter by day": lambda: tab.select_option("#day", index=1),
        "reset the filters": lambda: tab.click("#clear"),
    }
