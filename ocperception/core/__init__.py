"""Types and facts that every layer shares. Needs numpy alone."""
