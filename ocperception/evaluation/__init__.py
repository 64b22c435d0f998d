"""Metrics, reports, recordings and benchmarks."""
