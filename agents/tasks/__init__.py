"""The games and pictures of Mu et al. They work without the rest of refactorization."""
