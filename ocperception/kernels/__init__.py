"""How the per-step loops are compiled, cached and run."""
