"""Object discovery networks. Needs torch alone."""
