"""The early paths from a source to a listener: straight, reflected, and bent round corners."""

from dataclasses import dataclass

import numpy as np

from audition_core.typing import Array
from sim_bridge.acoustics.home.beams import SCREENS, Beams, Scenery
from sim_bridge.acoustics.home.diffraction import Corners, over_a_screen, second_corner
from sim_bridge.acoustics.home.source import Source
from sim_bridge.acoustics.home.surfaces import AIR_LOSS_PER_M, BANDS_HZ
from sim_bridge.world.faces import angles_of, cross, headings

ORDER = 4  # Reflections at walls, floor and ceiling together. The late field has the rest.
_ORDER_AFTER_A_CORNER = 2
_SOURCE_RAYS, _CORNER_RAYS = 1440, 120
_FEEDS = 6  # Routes to each corner.
_MOST_PASSES = 5
_MOST_PATHS = 96
_RETRACE_M = 0.3  # Within this, a walker keeps its paths, and they only stretch and turn.
_FIRST_WAVE_M = 0.3
_NEAREST_M = 0.15  # Heads are measured in the far field; the level stops rising here.
_LAYERS = np.arange(-ORDER, ORDER + 1)
_RANKED_BANDS = slice(2, 5)
# A path in plan. Its gains are against free sound that has gone as far.
_ROUTE = np.dtype(
    [
        ("length_m", float),
        ("departure", float),
        ("seen_m", float, 2),  # From its end to the image of the source, or of its last corner.
        ("bend", float),  # At that corner; see `Corners.gains`.
        ("order", int),
        ("gains", np.complex64, len(BANDS_HZ)),
        ("screens", np.float32, (SCREENS, 2)),
    ]
)


@dataclass(frozen=True)
class Paths:
    """Each seems to come from `origins_m` (n, 3), where it has already gone `before_m` (n,).

    Heights are above the microphones. It carries one of several `signals` (n,), with the
    amplitudes `gains` (n, bands). A source that walks has `shortened_m` (n,) it in this block.
    """

    origins_m: Array
    before_m: Array
    gains: Array
    signals: Array
    shortened_m: Array | float = 0.0


class Edges:
    """The corners of a plan as emitters. All sources share them."""

    def __init__(self, scenery: Scenery) -> None:
        self.scenery = scenery
        self.corners = corners = Corners.of(scenery.plan.walls)
        self._mirror = np.exp(-scenery.surfaces.walls[corners.faces].mean(axis=1) / 2)
        self._mirror = (self._mirror * np.exp(-scenery.surfaces.scattering / 2)).astype(np.float32)
        open_to = np.column_stack([corners.firsts, corners.spans])
        self._beams = Beams(
            scenery, corners.positions_m, _CORNER_RAYS, _ORDER_AFTER_A_CORNER, open_to
        )

    def routes(self, feeds: Array, point_m: Array, corner: int | None = None) -> Array:
        """The `feeds` (corners, _FEEDS) continued to a point, which may be that of a `corner`."""
        legs = self._beams.at(point_m)
        usable = feeds["order"][legs.emitter] + legs.order[:, None] <= ORDER
        if corner is not None:
            usable &= ((legs.emitter != corner) & (legs.order == 0))[:, None]
        leg, feed = np.nonzero(usable)
        via, last_m = legs.emitter[leg], legs.length_m[leg]
        routes = feeds.ravel().take(via * _FEEDS + feed)
        first_m = routes["length_m"].copy()
        reach_m = first_m * last_m / (first_m + last_m)
        coming, going = angles_of(routes["seen_m"]), legs.departure[leg]
        bent, bend = self.corners.gains(via, coming, going, reach_m, self._mirror[via])
        twice = np.flatnonzero(routes["bend"])
        between_m = np.hypot(*routes["seen_m"][twice].T)
        bent[twice] *= second_corner(
            np.array([routes["bend"][twice], bend[twice]]),
            np.array([first_m[twice] - between_m, between_m, last_m[twice]]),
        )
        if corner is not None:
            # What runs along a face holds its reflection, which the next corner will add again.
            along = np.isin(self.corners.faces[via], self.corners.faces[corner]).any(axis=1)
            bent[along] /= 1 + self._mirror[corner]
        routes["gains"] *= bent * np.exp(-legs.loss / 2)[leg]
        routes["length_m"] += last_m
        routes["order"] += legs.order[leg]
        routes["seen_m"], routes["bend"] = legs.image_m[leg], bend
        later = legs.screens[leg]
        later[..., 0] += first_m[:, None]
        # The last leg's screens fill the list from its end.
        routes["screens"] = np.where(later[:, ::-1, 1:] != 0, later[:, ::-1], routes["screens"])
        return routes


class EarlyPaths:
    """Of one source."""

    def __init__(self, edges: Edges, source: Source) -> None:
        self._edges, self._source = edges, source
        self._step_m: Array = np.zeros(2)
        self._surfaces, self._height_m = edges.scenery.surfaces, edges.scenery.plan.height_m
        z_m = source.position_m[2]
        self._images_m = _LAYERS * self._height_m + np.where(_LAYERS % 2, self._height_m - z_m, z_m)
        loss = self._surfaces.vertical(_LAYERS) + np.outer(abs(_LAYERS), self._surfaces.scattering)
        self._layer_gains = np.exp(-loss / 2).astype(np.float32)
        self._trace()

    def walk(self, source: Source) -> bool:
        """Follow the source for a block. Tells whether it got so far that it was traced anew."""
        self._step_m = (source.position_m - self._source.position_m)[:2]
        self._source = source
        if far := np.linalg.norm(source.position_m[:2] - self._traced_m) > _RETRACE_M:
            self._trace()
        return bool(far)

    def stand(self) -> None:
        """The source's step is over."""
        self._step_m = np.zeros(2)

    def at(self, listener_m: Array) -> Paths:
        """Those that count most at `listener_m` (3,)."""
        point_m = listener_m[:2]
        routes = _joined(self._mirrored(point_m), self._edges.routes(self._feeds, point_m))
        if (shift_m := self._source.position_m[:2] - self._traced_m).any():
            _shift(routes, shift_m)
        route, layer = np.nonzero(routes["order"][:, None] + np.abs(_LAYERS) <= ORDER)
        lengths_m = np.hypot(routes["length_m"][route], self._images_m[layer] - listener_m[2])
        power = self._power(routes)[route] * self._layer_gains[layer, 3] ** 2 / lengths_m**2
        kept = _most_telling(power, lengths_m, _MOST_PATHS)
        # The later half stands in for the energy of those that are left out, up to its own.
        boost, later = np.ones((len(kept), 1)), np.argsort(lengths_m[kept])[_MOST_PATHS // 2 :]
        if len(kept) == _MOST_PATHS:
            left_out = np.delete(power, kept).sum() / power[kept[later]].sum()
            boost[later] = np.sqrt(1 + min(left_out, 1))
        routes, layer, lengths_m = routes.take(route[kept]), layer[kept], lengths_m[kept]

        screened, detours_m, slopes = self._screened(routes, self._images_m[layer], listener_m[2])
        radiated = self._source.gains(routes["departure"], routes["length_m"] / lengths_m)
        lengths_m += detours_m
        spread = boost * np.exp(-np.outer(lengths_m, AIR_LOSS_PER_M / 2))
        spread /= np.maximum(lengths_m, _NEAREST_M)[:, None]
        gains = routes["gains"] * (self._layer_gains[layer] * screened * radiated * spread)
        offsets_m = np.column_stack([routes["seen_m"], np.hypot(*routes["seen_m"].T) * slopes])
        return Paths(
            offsets_m + np.append(point_m, 0),
            lengths_m - np.linalg.norm(offsets_m, axis=1),
            gains,
            np.zeros(len(gains), int),
            headings(routes["departure"]) @ self._step_m * routes["length_m"] / lengths_m,
        )

    def _trace(self) -> None:
        self._traced_m, everywhere = self._source.position_m[:2], np.array([[0, 7.0]])
        scenery = self._edges.scenery
        self._beams = Beams(scenery, self._traced_m[None], _SOURCE_RAYS, ORDER, everywhere)
        self._feeds = self._feed_corners()

    def _mirrored(self, point_m: Array, but_in: Array | None = None) -> Array:
        """The routes by reflections alone, less those whose last is in certain faces."""
        legs = self._beams.at(point_m)
        routes = np.zeros(len(legs.order), _ROUTE)
        routes["length_m"], routes["departure"] = legs.length_m, legs.departure
        routes["seen_m"], routes["order"] = legs.image_m, legs.order
        routes["gains"], routes["screens"] = np.exp(-legs.loss / 2), legs.screens
        return routes if but_in is None else routes[~np.isin(legs.reflector, but_in)]

    def _power(self, routes: Array) -> Array:
        gains = np.abs(routes["gains"]) * self._source.gains(routes["departure"])
        return np.square(gains[:, _RANKED_BANDS]).sum(axis=1)

    def _feed_corners(self) -> Array:
        """The best routes (corners, _FEEDS) to each corner, also by way of other corners."""
        corners = self._edges.corners
        mirrored = list(map(self._mirrored, corners.positions_m, corners.faces))
        feeds = np.zeros((len(mirrored), _FEEDS), _ROUTE)
        feeds["length_m"], feeds["order"] = np.inf, ORDER + 1  # Unused.
        apart_m = np.linalg.norm(corners.positions_m - self._source.position_m[:2], axis=1)
        for _ in range(_MOST_PASSES):
            shortest_m = feeds["length_m"].min(axis=1)
            for corner in np.lexsort((apart_m, shortest_m)):
                bent = self._edges.routes(feeds, corners.positions_m[corner], corner)
                routes = _joined(mirrored[corner], bent)
                lengths_m = routes["length_m"]
                best = _most_telling(self._power(routes) / lengths_m**2, lengths_m, _FEEDS)
                feeds[corner, : len(best)] = routes.take(best)
            if np.array_equal(shortest_m, feeds["length_m"].min(axis=1)):
                break
        return feeds

    def _screened(self, routes: Array, from_m: Array, to_m: float) -> tuple[Array, Array, Array]:
        """The gains, the detour and the slope on arrival, by each path's worst screen.

        Heights are unfolded: a path goes straight from the height `from_m` (n,) to `to_m`.
        """
        whole_m, from_m = routes["length_m"][:, None], from_m[:, None]
        first_m = np.clip(routes["screens"][..., 0], 1e-3 * whole_m, 0.999 * whole_m)
        heights_m, last_m = routes["screens"][..., 1], whole_m - first_m
        z_m = from_m + (to_m - from_m) * first_m / whole_m
        layer, within_m = np.divmod(z_m, self._height_m)
        upright = 1 - 2 * (layer % 2)
        under_m = np.abs(heights_m) - np.where(upright > 0, within_m, self._height_m - within_m)
        edge_m = z_m + upright * under_m
        detours_m = np.hypot(first_m, edge_m - from_m) + np.hypot(last_m, edge_m - to_m)
        detours_m = np.abs(detours_m - np.hypot(whole_m, from_m - to_m))
        depths_m = np.where(heights_m == 0, -1e9, detours_m * np.sign(under_m * heights_m))
        worst = np.arange(len(routes)), depths_m.argmax(axis=1)
        depth_m = depths_m[worst]
        slopes = np.where(
            depth_m > 0, ((edge_m - to_m) / last_m)[worst], ((from_m - to_m) / whole_m)[:, 0]
        )
        return over_a_screen(depth_m), np.maximum(depth_m, 0), slopes


def _shift(routes: Array, shift_m: Array) -> None:
    """Move the source of the routes. Its images move too; a corner stays where it is."""
    leaving, mirrored = headings(routes["departure"]), routes["bend"] == 0
    ahead_m = routes["length_m"] - leaving @ shift_m
    aside_m = cross(leaving, shift_m)
    routes["departure"] -= np.arctan2(aside_m, ahead_m) * mirrored
    turn = np.arctan2(aside_m * (-1) ** routes["order"], ahead_m)
    routes["length_m"] = np.hypot(ahead_m, aside_m * mirrored)
    seen_m = routes["length_m"][:, None] * headings(angles_of(routes["seen_m"]) - turn)
    routes["seen_m"][mirrored] = seen_m[mirrored]


def _joined(first: Array, second: Array) -> Array:
    """Far quicker than `np.concatenate` of records."""
    return np.concatenate([first.view(np.uint8), second.view(np.uint8)]).view(_ROUTE)


def _most_telling(power: Array, lengths_m: Array, count: int) -> Array:
    """Which to keep, best first. Listeners go by what comes first, so that counts for more."""
    audible = np.flatnonzero(power > 0)
    later_m = lengths_m[audible] - lengths_m[audible].min(initial=np.inf)
    worth = np.where(later_m > 0, power[audible] / (later_m + _FIRST_WAVE_M) ** 2, np.inf)
    return audible[np.argsort(-worth)[:count]]
