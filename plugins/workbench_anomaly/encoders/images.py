"""An image as 16 by 16 patches: the features of a pretrained vision transformer."""

import os
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import numpy as np

from workbench import InputError, progress, stored
from workbench_anomaly.image_files import SIDE, Images
from workbench_anomaly.patches import Floats, Patches

BACKBONE = "facebook/dinov2-small"
LAYERS = 3, 12
"""An early block sees texture, which small holes disturb, and the last sees shape."""
WIDTH = 384
GRID = SIDE // 14
BATCH = 8
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@stored("workbench_anomaly.ImageEncoder")
@dataclass(frozen=True, eq=False)
class ImageEncoder:
    kind: ClassVar[str] = "images"
    auto: ClassVar[str] = "knn"

    projection: Floats
    """Takes both layers to the width of one, which keeps distances and halves the memory."""

    @classmethod
    def of(cls, random: "np.random.Generator") -> "ImageEncoder":
        axes, _ = np.linalg.qr(random.standard_normal((len(LAYERS) * WIDTH, WIDTH)))
        return cls(axes.astype(np.float32))

    def encode(self, images: Images) -> Patches:
        count = len(images.names)
        features = np.empty((count, GRID**2, WIDTH), np.float32)
        for start in range(0, count, BATCH):
            batch = slice(start, start + BATCH)
            features[batch] = _features(images.squares[batch], self.projection)
            progress("Looking at images", min(start + BATCH, count), count)
        owner, position = np.divmod(np.arange(count * GRID**2), GRID**2)
        return Patches(features.reshape(-1, WIDTH), position, owner, resolution=0.01, side=GRID)


def _features(squares: list[bytes], projection: Floats) -> Any:
    import torch

    backbone = _backbone(os.environ.get("WORKBENCH_BACKBONE") or BACKBONE)
    pixels = np.frombuffer(b"".join(squares), np.uint8).reshape(-1, SIDE, SIDE, 3)
    inputs = torch.from_numpy((pixels / 255 - MEAN) / DEVIATION).permute(0, 3, 1, 2).to(backbone.dtype)
    with torch.inference_mode():
        states = backbone(inputs.to(backbone.device), output_hidden_states=True).hidden_states
        layers = [torch.nn.functional.normalize(states[layer][:, 1:].float(), dim=2) for layer in LAYERS]
        return (torch.cat(layers, 2).cpu() @ torch.tensor(projection)).numpy()


@cache
def _backbone(source: str) -> Any:
    import torch
    from transformers import Dinov2Model
    from transformers.utils import logging

    logging.disable_progress_bar()
    try:
        backbone = Dinov2Model.from_pretrained(source, use_safetensors=True)
    except (OSError, ValueError):
        raise InputError(
            f"The backbone '{source}' could not be downloaded or opened. Let this machine reach Hugging Face once, or "
            f"copy the files of {BACKBONE} into a folder and name that in WORKBENCH_BACKBONE."
        ) from None
    return backbone.eval().to(torch.accelerator.current_accelerator(check_available=True) or "cpu")
