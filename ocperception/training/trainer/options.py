"""What may change when a run is resumed."""

from typing import Annotated

from ocperception.core.settings import between, settings_type
from ocperception.perception.devices import training_device


@settings_type
class RunOptions:
    """Where a run trains and what it shows. Unlike the settings, these are not recorded."""

    device: str
    threads: Annotated[int, between(1, 1024)] = 1
    checkpoint_every: Annotated[int, between(1, 10**8)] = 250
    progress: bool = True

    def __post_init__(self) -> None:
        self.__dict__.update(device=training_device(self.device))
