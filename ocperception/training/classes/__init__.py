"""From a trained detector's encodings to classes, slots and a playfield."""
