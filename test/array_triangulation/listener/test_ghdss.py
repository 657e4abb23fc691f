import numpy as np
import pytest

from active_localization.evaluation.arrays.separation import separated
from array_triangulation.listener import ghdss
from array_triangulation.stft import Analysis, Synthesis


@pytest.mark.parametrize(
    ("cost", "columns"), [(ghdss.separation_cost, 9), (ghdss.geometric_cost, 3)]
)
def test_the_gradients_are_those_of_the_costs(cost, columns):
    rng = np.random.default_rng(0)
    filters, step, other = (
        rng.standard_normal((*shape, 2)) @ [1, 1j] for shape in [(4, 3, 5)] * 2 + [(4, 5, columns)]
    )
    slope = (
        cost(filters / 3 + 1e-6 * step, other)[0] - cost(filters / 3 - 1e-6 * step, other)[0]
    ) / 2e-6
    gradient = cost(filters / 3, other)[1]
    assert slope.ravel() == pytest.approx(2 * np.sum(gradient.conj() * step, (1, 2)).real, rel=1e-5)


def test_two_birds_60_degrees_apart_are_separated_better_than_by_delay_and_sum(data, monkeypatch):
    songs = str(data / "nature/birds/bewicks_wren.mp3")
    gain_db = separated(songs, 1000)["worse_db"]
    monkeypatch.setattr(ghdss, "_LEAK", 1.0)
    monkeypatch.setattr(ghdss, "_MAX_STEP", 0)
    monkeypatch.setattr(ghdss, "_GEOMETRIC_STEPS", 0)
    assert gain_db > max(10, separated(songs, 1000)["worse_db"] + 6)


def test_synthesis_undoes_analysis():
    sound, synthesis = np.random.default_rng(0).standard_normal((8000, 1)), Synthesis(161)
    steps = [synthesis.push(spectra, [7])[0] for spectra in Analysis(16_000, 1, 161).push(sound)]
    assert np.concatenate(steps)[160:] == pytest.approx(sound[:7840, 0], abs=1e-4)
