"""Work for the sweep tests, in a module that workers can import."""

import os
import signal


def square(settings, folder):
    """Its process dies on the first `deaths` attempts."""
    with (folder / "attempts").open("a") as file:
        file.write("x")
    if len((folder / "attempts").read_text()) <= settings.get("deaths", 0):
        os.kill(os.getpid(), signal.SIGKILL)
    if settings["value"] < 0:
        raise ValueError("negative")
    return settings["value"] ** 2
