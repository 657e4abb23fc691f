"""Sound in a floor plan: image sources, edge diffraction, and a late field by radiosity.

The walls are upright and the ceiling is level, so paths are found in plan and then unfolded
between floor and ceiling. docs/robot/simulator.md has the method and its limits.
"""
