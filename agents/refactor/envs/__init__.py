"""The games and pictures of Mu et al., which work without the rest of refactorization."""
