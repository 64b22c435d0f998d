"""Runs a sweep's jobs as Ray tasks."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from ocperception.core.checks import check_number
from ocperception.core.extras import require_extra

LOCAL = "local"


@contextmanager
def ray_launcher(
    address: str, workers: int, gpus: float, lost: type[Exception]
) -> Iterator[Callable[[Callable[[], Any]], Any]]:
    """A function that runs a task on the cluster, and raises `lost` if its worker or node dies."""
    require_extra("ray", "ray", "A sweep on Ray")
    check_number("gpus", gpus, 0, 64)
    folder, home = Path.cwd(), os.environ.get("HOME") if address == LOCAL else None
    with ExitStack() as stack:
        # Ray reads these when it is imported and when it starts. The second keeps a local instance on loopback.
        quiet = {"RAY_USAGE_STATS_ENABLED": "0"} | (
            {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"} if address == LOCAL else {}
        )
        stack.enter_context(patch.dict(os.environ, quiet))
        import ray

        if not ray.is_initialized():
            stack.callback(ray.shutdown)
            if address == LOCAL:
                # Even with reporting off, Ray asks the cloud's metadata services unless its home has this file.
                scratch = stack.enter_context(tempfile.TemporaryDirectory())
                Path(scratch, "ray_bootstrap_config.yaml").write_text("{}\n")
                with patch.dict(os.environ, HOME=scratch):
                    ray.init(LOCAL, num_cpus=workers, include_dashboard=False, _node_ip_address="127.0.0.1")
            else:
                ray.init(address)
        # Ray would wait for ever for a node that has enough.
        if gpus > (most := max((node["Resources"].get("GPU", 0) for node in ray.nodes() if node["Alive"]), default=0)):
            raise ValueError(
                f"Each run asks for {gpus:g} GPUs, but no node has over {most:g}. Lower --gpus, or start such a node."
            )
        remote: Any = ray.remote(num_cpus=1, num_gpus=gpus, max_calls=1, max_retries=0)(_run)

        def launch(task: Callable[[], Any]) -> Any:
            errors = ray.exceptions
            try:
                return ray.get(remote.remote(task, folder, home))
            except (
                errors.WorkerCrashedError,
                errors.NodeDiedError,
                errors.OutOfMemoryError,
                errors.ObjectLostError,
            ) as error:
                raise lost from error

        yield launch


def _run(task: Callable[[], Any], folder: Path, home: str | None) -> Any:
    """Relative paths and `~` mean what they did where the sweep started."""
    if folder.is_dir():
        os.chdir(folder)
    if home is not None:
        os.environ["HOME"] = home
    return task()
