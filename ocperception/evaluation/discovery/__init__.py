"""The MOC paper's metrics, for a model without a classifier."""
