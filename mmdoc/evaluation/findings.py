"""Everything that a run found, as its stages stored it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from mmdoc.checkpoint import FORMAT
from mmdoc.config import Settings
from mmdoc.evaluation.predictions import Predictions
from mmdoc.files import read_json


@dataclass(frozen=True)
class Findings:
    preset: str
    settings: Settings
    on_sample: bool
    corpus: dict[str, Any]
    texts: dict[str, Any]
    autoencoder: Path
    experiments: Path

    @property
    def caveat(self) -> str:
        if self.settings.model.encoder != "siglip":
            return ""
        if self.settings.relation.start:
            return "Training began from a trained model: these scores hold only for pairs that it had never seen."
        return "SigLIP has no autoencoder: AE stands for the untrained relation network."

    @cached_property
    def predictions(self) -> Predictions:
        return Predictions(self.experiments)

    @cached_property
    def history(self) -> dict[str, Any]:
        return read_json(self.autoencoder / "history.json", FORMAT)

    @cached_property
    def reconstruction(self) -> list[dict[str, Any]]:
        """Empty for the SigLIP encoder, which has no autoencoder."""
        if self.settings.model.encoder == "siglip":
            return []
        return read_json(self.autoencoder / "reconstruction.json", FORMAT)["rows"]
