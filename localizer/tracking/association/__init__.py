"""Which frames are whose: the frames that are kept, and how well places explain them."""
