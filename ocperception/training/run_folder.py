"""The former path of `core.run_folder`."""

from ocperception.core.run_folder import FORMAT_VERSION, Input, RunFolder, check_output, open_run

__all__ = ["FORMAT_VERSION", "Input", "RunFolder", "check_output", "open_run"]
