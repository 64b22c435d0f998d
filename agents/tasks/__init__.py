"""The tasks of policy refactorization."""
