"""Remake audition_core/data from Debian's packages.

apt-get install libmysofa1 pocketsphinx-testdata
python scripts/make_bundled_data.py
"""

import argparse
from pathlib import Path

import soundfile

from audition_core.audio import RATE_HZ
from audition_core.audio.files import read_audio
from audition_core.heads.files import BUNDLED_HEAD, load_head, save_head

KEMAR = "usr/share/libmysofa/MIT_KEMAR_normal_pinna.sofa"
LIBRIVOX = "usr/share/pocketsphinx/test/data/librivox"
SENTENCES = ("0880", "0890", "0930")


def main() -> None:
    """Convert the head and the sentences."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, default=Path("/"), help="where the packages are")
    root = parser.parse_args().root

    save_head(load_head(root / KEMAR), BUNDLED_HEAD)
    folder = BUNDLED_HEAD.parent / "speech"
    folder.mkdir(exist_ok=True)
    for number in SENTENCES:
        speech = read_audio(root / LIBRIVOX / f"sense_and_sensibility_01_austen_64kb-{number}.wav")
        soundfile.write(folder / f"librivox_{number}.flac", speech, RATE_HZ, "PCM_16")


if __name__ == "__main__":
    main()
