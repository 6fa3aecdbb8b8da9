"""The 3D-CNN's training loop, which can stop after any epoch and go on as if it had not."""

import copy
import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.files import replacing
from pulsebooth.pipeline.core.progress import Progress
from pulsebooth.pipeline.learn.examples import Example
from pulsebooth.pipeline.learn.faces import CLIP_S
from pulsebooth.pipeline.learn.network import PulseNetwork, negative_pearson

BETAS = (0.99, 0.999)
BATCH = 8


@dataclass(frozen=True, slots=True)
class Settings:
    """The defaults, like BETAS, are the DDPM paper's."""

    epochs: int = 50
    learning_rate: float = 1e-4
    seed: int = 0
    device: str | None = None  # a GPU if there is one


def choose_device(name: str | None) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise PulseboothError("PyTorch finds no GPU. Install its CUDA build, or leave --device out.")
    return torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))


class Fitting:
    """One run. `identity` names its data, so that a checkpoint of another run is never continued."""

    def __init__(self, settings: Settings, checkpoint: Path, identity: str) -> None:
        self._settings, self._checkpoint = settings, checkpoint
        self._identity = repr((identity, settings.learning_rate, settings.seed))
        self._device = choose_device(settings.device)
        torch.manual_seed(settings.seed)
        self._network = PulseNetwork().to(self._device)
        self._optimiser = torch.optim.Adam(self._network.parameters(), settings.learning_rate, BETAS)
        self.best = copy.deepcopy(self._network)
        self.losses: list[float] = []
        """On the validation subjects, after each epoch. `best` is the network at the lowest."""

    def resume(self) -> bool:
        """Load the checkpoint if there is one. False if it is damaged or from another run."""
        if not self._checkpoint.exists():
            return True
        try:
            state = torch.load(self._checkpoint, "cpu", weights_only=True)
        except RuntimeError, EOFError, OSError, pickle.UnpicklingError:
            return False
        if state["identity"] != self._identity:
            return False
        for name, part in self._parts().items():
            part.load_state_dict(state[name])
        self.losses = state["losses"]
        return True

    def run(self, training: Sequence[Example], validation: Sequence[Example], progress: Progress) -> None:
        """An epoch draws as many random clips as the recordings hold at half stride."""
        owners = np.repeat(np.arange(len(training)), [len(example.starts_s()) for example in training])
        while (epoch := len(self.losses)) < self._settings.epochs:
            random = np.random.default_rng([self._settings.seed, epoch])
            batches = np.array_split(random.permutation(owners), max(1, len(owners) // BATCH))
            self._network.train()
            for done, batch in enumerate(batches):
                progress(epoch + done / len(batches), self._settings.epochs)
                self._learn([training[owner] for owner in batch], random)
            loss = self._loss_on(validation)
            if not np.isfinite(loss):
                raise PulseboothError("The training diverged. Lower --learning-rate, and add --force.")
            if loss < min(self.losses, default=np.inf):
                self.best.load_state_dict(self._network.state_dict())
            self.losses.append(loss)
            state = {name: part.state_dict() for name, part in self._parts().items()}
            with replacing(self._checkpoint) as partial, partial.open("wb") as file:
                torch.save(state | {"identity": self._identity, "losses": self.losses}, file)

    def _parts(self) -> dict[str, Any]:
        return {"network": self._network, "optimiser": self._optimiser, "best": self.best}

    def _learn(self, examples: list[Example], random: np.random.Generator) -> None:
        drawn = [(example, example.random_times_s(random)) for example in examples]
        clips = np.stack([example.faces().clip(times_s) for example, times_s in drawn])
        targets = np.stack([example.target(times_s) for example, times_s in drawn])
        waves = self._network(torch.from_numpy(clips).to(self._device))
        self._optimiser.zero_grad()
        torch.autograd.backward(negative_pearson(waves, torch.from_numpy(targets).to(self._device)))
        self._optimiser.step()

    def _loss_on(self, examples: Sequence[Example]) -> float:
        """At the recordings' own speed."""
        clips = [(example, start_s + CLIP_S) for example in examples for start_s in example.starts_s()]
        waves = self._network.waves(example.faces().clip(times_s) for example, times_s in clips)
        targets = np.array([example.target(times_s) for example, times_s in clips], float)
        return float(negative_pearson(torch.from_numpy(waves), torch.from_numpy(targets)))
