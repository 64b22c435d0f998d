"""Many runs, side by side and resumable: on local processes or on Ray."""
