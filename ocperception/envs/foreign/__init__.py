"""Other libraries' envs and wrappers."""
