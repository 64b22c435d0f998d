class PerceptionWarning(UserWarning):
    """An env's frames have stopped matching its bundle, so its vectors should not be trusted.

    A pixel wrapper gives it once for each env, with the sign that it saw. `info["objects_health"]` goes on reporting.
    To stop a run instead, call `warnings.simplefilter("error", PerceptionWarning)`.
    """
