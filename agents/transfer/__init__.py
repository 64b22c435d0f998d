"""Agents that learn on RAM and play on pixels."""
