"""set-q: a Q-network over the set of objects, trained by Q(lambda) from few steps."""
