import numpy as np

from array_triangulation.survey.event_table import EVENT_ROW, without_false_noise


def test_noise_must_last_and_not_be_a_busy_singers_background():
    events = np.zeros(5, EVENT_ROW)
    events["label"], events["x"], events["sigma_m"] = [2, 2, 2, 0, 0], [0, 9, 20, 0, 20], 0.5
    events["end_s"] = [60, 8, 60, 2, 40]
    assert without_false_noise(events, 60)["x"].tolist() == [0, 0, 20]
    assert without_false_noise(events, 10)["x"].tolist() == [0, 9, 0, 20]
