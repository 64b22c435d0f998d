"""Label-free evidence about where objects are."""
