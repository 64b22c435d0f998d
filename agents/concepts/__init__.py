"""Tools that read, question and correct an agent through its concepts."""
