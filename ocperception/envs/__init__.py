"""Gymnasium wrappers and the sources of objects behind them."""
