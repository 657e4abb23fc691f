name: Simulated site
mics: mics.csv
arrays:
- {name: a, x_m: 0.0, y_m: 5.774, z_m: 1.2, yaw_deg: 20.0, audio: a.wav}
- {name: b, x_m: -5.0, y_m: -2.887, z_m: 1.2, yaw_deg: 135.0, audio: b.wav}
- {name: c, x_m: 5.0, y_m: -2.887, z_m: 1.2, yaw_deg: -100.0, audio: c.wav}
origin: {latitude: 52.5, longitude: 13.4}
