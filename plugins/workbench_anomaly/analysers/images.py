"""Strange images, each with a heat map."""

import io
from dataclasses import dataclass
from math import ceil
from typing import TYPE_CHECKING
from zipfile import ZipFile

import numpy as np
import polars as pl

from workbench import Block, Image, Seed, Share, analyser, needs, stored, theme, writer
from workbench_anomaly.anomalies import Anomalies
from workbench_anomaly.detector import DetectorName
from workbench_anomaly.encoders.images import GRID, ImageEncoder
from workbench_anomaly.fitting import FittedDetector, Fitter, require_enough
from workbench_anomaly.image_files import SIDE, Images
from workbench_anomaly.patches import Floats

if TYPE_CHECKING:
    from PIL.Image import Image as Bitmap

COLUMNS, ROWS, MARGIN = 4, 2, 8


@stored("workbench_anomaly.ImageAnomalies")
@dataclass(frozen=True, eq=False)
class ImageAnomalies(Anomalies):
    """The scores of the images, and of their squares."""

    heat: Floats
    """For each image, 16 rows of 16 scores."""
    previews: list[bytes]
    """Each image as a small JPEG."""

    def heat_map(self, image: int) -> "Bitmap":
        """Return an image, by its position in the scores, with its strange parts in red."""
        from PIL import Image as Bitmaps

        preview = Bitmaps.open(io.BytesIO(self.previews[image])).convert("RGB")
        # One scale for all images, so that a faultless one stays as it is.
        peaks = self.heat.max((1, 2))
        quiet = ~self.scores["alarm"].to_numpy()
        cold = np.median(peaks[quiet]) if quiet.any() else np.quantile(self.heat, 0.9)
        hot = max(cold + (cold - np.median(self.heat)) / 2, peaks[image]) + 1e-9
        warmth = Bitmaps.fromarray(np.float32(200 * (self.heat[image] - cold) / (hot - cold)).clip(0))
        preview.paste(theme.RED, mask=warmth.resize(preview.size).convert("L"))
        return preview

    def view(self) -> list[Block]:
        facts, *others = super().view()
        title = "The eight strangest, in the order of the table"
        return [facts, Image(title, self._contact_sheet(), id="heat_maps"), *others]

    def _contact_sheet(self) -> bytes:
        from PIL import Image as Bitmaps

        strangest = np.argsort(-self.scores["score"].to_numpy(), kind="stable")[: COLUMNS * ROWS].tolist()
        cell = SIDE + MARGIN
        size = min(COLUMNS, len(strangest)) * cell, ceil(len(strangest) / COLUMNS) * cell
        sheet = Bitmaps.new("RGB", size, theme.WHITE)
        for place, picture in enumerate(map(self.heat_map, strangest)):
            row, column = divmod(place, COLUMNS)
            corner = column * cell + (cell - picture.width) // 2, row * cell + (cell - picture.height) // 2
            sheet.paste(picture, corner)
        return _saved(sheet, "PNG")


@analyser
@needs("vision", "torch", "transformers")
def anomalous_images(
    folder: Images,
    normal: Images | FittedDetector | None = None,
    *,
    detector: DetectorName = "auto",
    budget: Share | None = None,
    seed: Seed = 0,
) -> ImageAnomalies:
    """Find the images that are unlike the others, or unlike the normal ones, and show where. Needs the extra vision.

    Args:
        folder: A folder or a zip file of images.
        normal: Images that are known to be normal, or a fitted detector.
        detector: The method; auto is knn.
        budget: The share of the normal images, or else of all, that may raise an alarm.
        seed: The same seed gives the same result.
    """
    if isinstance(normal, FittedDetector):
        encoder = normal.encoder_of(ImageEncoder)
    else:
        require_enough(len((normal or folder).names), "images")
        encoder = ImageEncoder.of(np.random.default_rng(seed))
    fitter = Fitter(encoder, detector, budget, seed)
    fitted = fitter.on_known(normal, encoder.encode)
    fitted, scores = fitter.score(encoder.encode(folder), fitted)
    alarms = scores.owners > fitted.threshold
    table = pl.DataFrame({"image": folder.names, "score": scores.owners, "alarm": alarms})
    previews = list(map(_preview, folder.squares, folder.sizes))
    return ImageAnomalies(table, fitted, scores.patches.reshape(-1, GRID, GRID).astype(np.float32), previews)


@writer(".zip", "application/zip")
def write_heat_maps(anomalies: ImageAnomalies) -> bytes:
    """Return a zip file of all heat maps. A '..' in an uploaded name must not reach whoever unpacks it."""
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for position, name in enumerate(anomalies.scores["image"]):
            parts = name.replace("\\", "/").replace(":", "_").split("/")
            path = "/".join(part for part in parts if part.strip(". "))
            archive.writestr(f"{path}.png", _saved(anomalies.heat_map(position), "PNG"))
    return buffer.getvalue()


def _preview(square: bytes, size: tuple[int, int]) -> bytes:
    from PIL import Image as Bitmaps

    width, height = (max(1, SIDE * length // max(size)) for length in size)
    return _saved(Bitmaps.frombytes("RGB", (SIDE, SIDE), square).resize((width, height)), "JPEG")


def _saved(picture: "Bitmap", format: str) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, format)
    return buffer.getvalue()
