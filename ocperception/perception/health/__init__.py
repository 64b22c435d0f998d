"""Whether an env's frames still match a bundle."""
