"""What can be chosen about the simulated site."""

from dataclasses import dataclass

from audition_core.settings import Settings, setting


@dataclass(frozen=True)
class SiteSceneSettings(Settings):
    """The second paper's site, and who sings there."""

    site_seed: int = setting(0, "Chooses all that is random on the site.", "", (0, 2**31 - 1))
    birds: int = setting(2, "How many birds sing, each in its own time.", "", (0, 10))
    songs: str = setting(
        "", "A recording of birds, or a folder with one a species; empty for synthesized calls."
    )
    river: str = setting("", "A recording of a stream; empty for synthesized noise.")
    wind: str = setting("", "A recording of wind, heard 10 dB over the river; empty for none.")
    chorus: str = setting("", "A recording of distant birds, as loud as the river; empty for none.")
    song_snr_db: float = setting(
        15.0, "Each song over the river, from 1 to 12 kHz, at the farthest array.", "dB", (-20, 60)
    )
    nearest_m: float = setting(0.0, "Least distance of a perch from the centre.", "m", (0, 200))
    farthest_m: float = setting(10.0, "Greatest distance of a perch from it.", "m", (1, 200))
    highest_m: float = setting(6.0, "Greatest height of a perch; the least is 1.", "m", (1, 50))
    trees_ha: float = setting(400.0, "Trunks that scatter the songs.", "1/ha", (0, 2000))
    wind_m_s: float = setting(
        1.0, "RMS speed of the air, which sets the turbulence.", "m/s", (0, 10)
    )
    housing_error_deg: float = setting(
        2.0,
        "RMS by which an array's housing bends azimuths; 0 for microphones in free air.",
        "deg",
        (0, 20),
    )
    heading_error_deg: float = setting(
        1.0, "σ of the arrays' true headings about those in the site file.", "deg", (0, 45)
    )
    gain_error_db: float = setting(1.0, "σ of the microphones' gains.", "dB", (0, 6))
