"""From several arrays' bearings to positions: association, triangulation and events.

Constants were tuned on the simulated site, with a robin and a wren and site seeds from 1000.
"""
