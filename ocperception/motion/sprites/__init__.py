"""The shapes that recur, by which moving pixels are cut into objects."""
