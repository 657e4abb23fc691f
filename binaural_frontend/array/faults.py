"""Names the microphones that the front end leaves out of a recording."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from audition_core.audio_table import AudioBlock
from audition_core.microphones import Microphones
from audition_core.microphones.monitor import ChannelMonitor, left_out
from binaural_frontend.cues.interaural import FRAME


def watched(
    blocks: Iterable[AudioBlock], microphones: Microphones | None, warn: Callable[[str], None]
) -> Iterator[AudioBlock]:
    """Pass `blocks` on, and `warn` at their end. A head has no `microphones` to leave out."""
    if not microphones:
        yield from blocks
        return
    monitor, channels = ChannelMonitor(microphones, FRAME), len(microphones)
    held, frames, lost = np.zeros((0, channels), np.float32), 0, np.zeros(channels)
    for block in blocks:
        held = np.vstack([held, block.samples])
        if count := len(held) // FRAME:
            gains = monitor.gains(held[: count * FRAME].T.reshape(-1, count, FRAME))
            held, frames = held[count * FRAME :], frames + count
            lost += np.sum(gains == 0, axis=0)
        yield block
    if lost.any():
        warn(f"{left_out(np.flatnonzero(lost))}, for {lost.max() / frames:.0%} of the time")
