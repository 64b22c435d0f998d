"""Where frames come from: play or a recording."""
