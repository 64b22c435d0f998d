"""Compiles the kernels of a step while the package is built. Everything else is in pyproject.toml."""

import subprocess
import sys
import sysconfig
import tomllib
from importlib import metadata
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).parent


class BuildWithKernels(build_py):
    def run(self) -> None:
        super().run()
        command = [sys.executable, "-B", "-m", "ocperception.envs.rehearsal"]
        if subprocess.run(command, cwd=ROOT if self.editable_mode else self.build_lib).returncode:
            self.warn("The kernels could not be built, so the first run will compile them.")


def build_requirements() -> list[str]:
    """Kernels serve only the numba that built them, so pip's build takes the one that is installed, if any."""
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    installed = metadata.distributions(name="numba", path=[sysconfig.get_path("platlib")])
    # An older one than the package needs will be replaced, and a private build cannot be fetched.
    (least,) = (tuple(map(int, own.partition(">=")[2].split("."))) for own in needed if own.startswith("numba"))
    releases = [own.version for own in installed if own.version.replace(".", "").isdecimal()]
    return needed + [f"numba=={own}" for own in releases[:1] if tuple(map(int, own.split("."))) >= least]


setup(cmdclass={"build_py": BuildWithKernels}, setup_requires=build_requirements())
