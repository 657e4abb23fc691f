import json

import numpy as np
import pytest
import soundfile

from array_triangulation.importers.harkbird import HarkBirdFolder
from audition_core.errors import InputError

HEADER = ",sep,time,doa,file,sid,begin,end,duration,doa_begin,classID,isValid,index\n"


def azimuths_deg(tracks):
    return np.degrees(np.arctan2(tracks["direction"][:, 1], tracks["direction"][:, 0]))


def test_doa_takes_harkbird_4s_folder(cli, data):
    status, out, _ = cli("doa", data.parent / "cases/survey/harkbird4", "--json")
    assert status == 0 and [s["azimuth_deg"] for s in json.loads(out)["sources"]] == [30]


@pytest.mark.parametrize(("scale", "period_s"), [(0.02, 0.2), (1, 0.5)])
def test_a_spectrum_at_any_gain_and_period_gives_no_side_lobe(tmp_path, scale, period_s):
    spectrum = 0.3 * np.random.default_rng(0).standard_normal((100, 72))
    for deg, height in (178, 10), (40, 6):
        spectrum[50:60] += height * np.exp(
            40 * (np.cos(np.radians(np.arange(-180, 180, 5) - deg)) - 1)
        )
    spectrum[0] = -np.inf
    np.savetxt(tmp_path / "spectrum.txt", 2.8 + scale * spectrum, delimiter="\t")
    soundfile.write(
        tmp_path / "remixed.wav", np.zeros(round((100 * period_s + 0.4) * 16000)), 16000
    )
    (tmp_path / "df_separated.csv").write_text(HEADER)
    tracks = HarkBirdFolder.read(tmp_path).tracks
    assert tracks["time_s"][[0, -1]] == pytest.approx([50 * period_s, 60 * period_s - 0.1])
    assert np.median(azimuths_deg(tracks) % 360) == pytest.approx(178, abs=1)


def test_a_spectrum_that_a_spreadsheet_has_saved(tmp_path):
    (tmp_path / "df_separated.csv").write_text(HEADER)
    row = ";".join("3,5" if column == 42 else "2,5" for column in range(72))
    (tmp_path / "spectrum.txt").write_text(f"Oak, 1 May\n\n{row}\n;;\n{row}\n")
    assert azimuths_deg(HarkBirdFolder.read(tmp_path).tracks) == pytest.approx([30] * 4, abs=0.01)


def test_a_damaged_spectrum_is_refused(tmp_path):
    (tmp_path / "df_separated.csv").write_text(HEADER)
    (tmp_path / "spectrum.txt").write_text("1\t" * 72 + "\n1\t2\n")
    with pytest.raises(InputError, match="line 2 is not 72 numbers"):
        HarkBirdFolder.read(tmp_path)


@pytest.mark.parametrize(
    ("courses", "last_deg"), [(['"[1.0, 1.8]","[-40, -40]"'], -40), (["1.0,-40", "1.8,-30"], -30)]
)
def test_harkbird_4s_own_tracks(tmp_path, courses, last_deg):
    rows = "".join(f"0,7,{course},a.wav,7,1.0,2.0,1.0,-40,0,True,0\n" for course in courses)
    (tmp_path / "df_separated.csv").write_text(HEADER + rows)
    tracks = HarkBirdFolder.read(tmp_path).tracks
    assert tracks["time_s"] == pytest.approx(np.arange(10, 20) / 10)
    assert azimuths_deg(tracks)[[0, -1]] == pytest.approx([-40, last_deg], abs=0.01)


def test_a_separated_sound_begins_its_preroll_early(tmp_path):
    (tmp_path / "separated.csv").write_text(
        "Time\tSep\tR\tTheta\tPhi\n200\t1\t1\t0\t0\n220\t1\t1\t0\t0"
    )
    (tmp_path / "network.n").write_text('<Parameter name="PREROLL_LENGTH" type="int" value="50"/>')
    soundfile.write(tmp_path / "sep_1.wav", np.zeros(14400), 16000)
    assert HarkBirdFolder.read(tmp_path).sounds[1][1] == pytest.approx(1.5)
