"""What may change when a run is resumed."""

from dataclasses import dataclass

from ocperception.core.checks import check_int
from ocperception.perception.devices import training_device


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """Where a run trains and what it shows. Unlike the settings, these are not recorded."""

    device: str
    threads: int = 1
    checkpoint_every: int = 250
    progress: bool = True

    def __post_init__(self) -> None:
        check_int("threads", self.threads, 1, 1024)
        check_int("checkpoint_every", self.checkpoint_every, 1, 10**8)
        self.__dict__.update(device=training_device(self.device))
