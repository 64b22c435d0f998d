"""A trained detector with its classifier and schema, and its folder on disk."""
