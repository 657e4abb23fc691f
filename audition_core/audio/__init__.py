"""Audio from devices and files, and the constants that the whole signal chain agrees on."""

RATE_HZ = 16_000
SPEED_OF_SOUND_M_S = 343.0
