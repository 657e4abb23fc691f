format: 1
name: Simulated site
origin:
  latitude: 52.5
  longitude: 13.4
arrays:
- name: a
  mics: ../site/mics.csv
  x_m: -0.001
  y_m: 5.775
  z_m: 1.2
  yaw_deg: 19.026
  audio: ../site/a.wav
  sigma_m: 0.1
  yaw_sigma_deg: 2.057
- name: b
  mics: ../site/mics.csv
  x_m: -4.999
  y_m: -2.888
  z_m: 1.2
  yaw_deg: 135.08
  audio: ../site/b.wav
  sigma_m: 0.1
  yaw_sigma_deg: 4.177
- name: c
  mics: ../site/mics.csv
  x_m: 5.0
  y_m: -2.887
  z_m: 1.2
  yaw_deg: -99.813
  audio: ../site/c.wav
  sigma_m: 0.1
  yaw_sigma_deg: 3.895
