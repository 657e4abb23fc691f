"""A WAV file of each source, for a classifier."""

from functools import partial
from pathlib import Path

import soundfile

from array_triangulation.survey.event_table import UNRELIABLE, labelled, sound_stem
from array_triangulation.survey.exports.separation import Excerpt
from array_triangulation.survey.result import Result
from audition_core.errors import InputError
from audition_core.files.outputs import Outputs
from audition_core.position_table import SOURCE
from audition_core.runtime.workers import in_order

_LONGEST_S = 60.0


def write_sounds(result: Result, folder: Path, jobs: int = 1) -> int:
    """Into `folder`, in place of an earlier survey's, and gives their number. Other files stay."""
    with Outputs(folder, "sounds") as outputs, outputs.writing() as stage:
        work = (
            partial(_write, excerpt, stage / f"{sound_stem(result.events, index)}.wav")
            for index in labelled(result.events, SOURCE, UNRELIABLE).tolist()
            if (excerpt := Excerpt.of(result, index, _LONGEST_S))
        )
        return sum(in_order(work, jobs))


def _write(excerpt: Excerpt, path: Path) -> bool:
    if sound := excerpt.sound():
        try:
            with path.open("wb") as file:
                soundfile.write(file, *sound, subtype="PCM_16", format="WAV")
        except soundfile.LibsndfileError as error:
            raise InputError(f"{path}: cannot be written: {error.error_string}") from error
    return bool(sound)
