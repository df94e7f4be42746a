"""How long to train, and at what learning rate."""

import math
from dataclasses import dataclass

from mmdoc.config import TrainingSettings

MAX_HALVINGS = 10  # after that the rate is a thousandth of the first, and nothing more is learned
WARM_UP = 0.03


@dataclass(frozen=True)
class Schedule:
    settings: TrainingSettings
    pairs: int

    @property
    def steps_per_epoch(self) -> float:
        return self.pairs / self.settings.batch_size

    @property
    def steps(self) -> int:
        return self.settings.steps or math.ceil(self.settings.epochs * self.steps_per_epoch)

    def validates_after(self, step: int) -> bool:
        """Whether to validate once `step` steps are done. True for the last one."""
        count = self.settings.validations
        return step * count // self.steps > (step - 1) * count // self.steps

    def learning_rate(self, step: int) -> float:
        if self.settings.schedule == "halving":
            period = max(self.steps_per_epoch, self.steps / MAX_HALVINGS)
            return self.settings.learning_rate * 0.5 ** (step // period)
        rise = min(1.0, (step + 1) / (WARM_UP * self.steps))
        return self.settings.learning_rate * rise * (1 + math.cos(math.pi * step / self.steps)) / 2
