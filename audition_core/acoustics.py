"""The constants that every part of the signal chain agrees on."""

RATE_HZ = 16_000
SPEED_OF_SOUND_M_S = 343.0
