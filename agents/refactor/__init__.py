"""Policy refactorization: a teacher's demonstrations become a GNN over object proposals."""
