"""Training state on disk, for detectors and agents: one safetensors file, no pickle."""

import json
from pathlib import Path
from typing import Any

import safetensors

from ocperception.formats.files import FormatError, blame, check_version, write_atomically

FORMAT_VERSION = 1


def save_checkpoint(path: Path, state: dict[str, Any]) -> None:
    """Store nested dicts and lists of tensors and JSON values. A failure leaves the old file as it was."""
    import safetensors.torch
    import torch

    tensors: dict[str, torch.Tensor] = {}

    def flatten(value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            name = str(len(tensors))
            tensors[name] = value.detach().cpu().contiguous()
            return {"tensor": name}
        if isinstance(value, dict):  # Pairs keep the whole-number keys of optimiser states.
            return {"pairs": [[key, flatten(item)] for key, item in value.items()]}
        return [flatten(item) for item in value] if isinstance(value, list | tuple) else value

    layout = json.dumps({"format_version": FORMAT_VERSION, "state": flatten(state)})
    write_atomically(path, safetensors.torch.save(tensors, metadata={"checkpoint": layout}))


def load_checkpoint(path: Path) -> dict[str, Any]:
    try:
        with blame(path), safetensors.safe_open(path, "pt") as file:

            def restore(value: Any) -> Any:
                if isinstance(value, list):
                    return [restore(item) for item in value]
                if not isinstance(value, dict):
                    return value
                if "tensor" in value:
                    return file.get_tensor(value["tensor"]).clone()
                return {key: restore(item) for key, item in value["pairs"]}

            layout = json.loads(file.metadata()["checkpoint"])
            check_version(path, layout["format_version"], FORMAT_VERSION)
            return restore(layout["state"])
    except safetensors.SafetensorError as error:
        raise FormatError(
            f"{path} is cut off or altered ({error}). Restore it, or start again with --overwrite."
        ) from error
