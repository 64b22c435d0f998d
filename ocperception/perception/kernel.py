from ocperception.core.kernel import inlined, kernel, reordering_kernel  # noqa: F401
