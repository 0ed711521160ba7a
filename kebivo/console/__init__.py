"""The parts that the console's pages are built from: admin bases, actions, panels, filters and charts.

A page shows only what its model's `visible_to` allows, and holds no logic of its own.
"""
