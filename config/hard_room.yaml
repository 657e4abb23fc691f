# An example of a settings file, for `--config` or `config:=`. docs/reference/settings.md lists all settings.
room_length_m: 10
room_width_m: 5
t60_s: 0.75
snr_db: 10
distance_drift: 0.01
turn_drift: 0.02
