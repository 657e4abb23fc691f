"""From synchronized mono recorders to positions, by time differences of arrival (TDOA).

`separation.py` has the loop that joins the other parts. Constants were tuned on the simulated
grid, with a robin and a wren and seeds from 100000.
"""
