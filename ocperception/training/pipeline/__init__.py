"""From frames to a bundle. `make_bundle` in stages.py calls each stage in turn, for both `train` and `adapt`."""
