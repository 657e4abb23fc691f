import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal

from audition_core.audio.resampling import Resampler
from audition_core.errors import InputError
from audition_core.files.outputs import atomic


@pytest.mark.parametrize("rate_hz", [8000, 22_050, 44_100, 48_000, 96_000])
def test_resampling_in_blocks_equals_resampling_at_once(rate_hz):
    rng = np.random.default_rng(rate_hz)
    samples = rng.standard_normal((rate_hz + 17, 2))
    blocks = np.split(samples, np.sort(rng.integers(len(samples), size=12)))
    resampler = Resampler(rate_hz, 2)
    streamed = np.vstack([*map(resampler.push, blocks), resampler.finish()])
    assert_allclose(streamed, signal.resample_poly(samples, 16_000, rate_hz), atol=1e-9)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "result.txt"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError), atomic(path) as scratch:
        scratch.write_text("new")
        raise ZeroDivisionError
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_full_disk_names_the_file(tmp_path):
    with pytest.raises(InputError, match=r"a\.txt: .*No space"), atomic(tmp_path / "a.txt"):
        raise OSError(28, "No space left on device")
