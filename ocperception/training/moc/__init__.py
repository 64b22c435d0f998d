"""Motion and Object Continuity. It sees a model only through `models.outputs`."""
