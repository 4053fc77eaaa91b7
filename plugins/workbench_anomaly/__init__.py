"""Anomalies in logs, signals, tables and images: encoders make patches, and detectors score them."""

import polars as pl

from workbench import File
from workbench_anomaly.analysers.cases import anomalous_cases
from workbench_anomaly.analysers.compare import DetectorComparison, compare_detectors
from workbench_anomaly.analysers.images import ImageAnomalies, anomalous_images, write_heat_maps
from workbench_anomaly.analysers.rows import anomalous_rows
from workbench_anomaly.analysers.signal_alarms import SignalAnomalies, log_of_alarms
from workbench_anomaly.analysers.signals import anomalous_signals
from workbench_anomaly.anomalies import Anomalies, detector_of_anomalies
from workbench_anomaly.detector import Model, Scores, detector
from workbench_anomaly.detectors.autoencoder import autoencoder
from workbench_anomaly.detectors.kmeans import kmeans
from workbench_anomaly.detectors.knn import knn
from workbench_anomaly.detectors.padim import padim
from workbench_anomaly.detectors.patchcore import patchcore
from workbench_anomaly.detectors.pca import pca
from workbench_anomaly.detectors.simplenet import simplenet
from workbench_anomaly.detectors.spade import spade
from workbench_anomaly.fitting import FittedDetector, read_detector, write_detector
from workbench_anomaly.image_files import SIDE, Images, read_images
from workbench_anomaly.pages import anomaly_pages
from workbench_anomaly.patches import Floats, Patches

__all__ = [
    "Anomalies",
    "DetectorComparison",
    "FittedDetector",
    "Floats",
    "ImageAnomalies",
    "Images",
    "Patches",
    "Scores",
    "SignalAnomalies",
    "detector",
]

_WHITE_PIXEL = bytes.fromhex("424d1e000000000000001a0000000c0000000100010001001800ffffff00")
EXAMPLES = {
    "read_images": {"file": File("white.bmp", _WHITE_PIXEL)},
    "anomalous_images": {
        "folder": lambda: Images(
            list("abcdefghij"), [(1, 1)] * 10, [bytes([n]) * 3 * SIDE**2 for n in range(10)]
        )
    },
    "compare_detectors": {
        "data": lambda: pl.DataFrame({"x": [1, 2] * 9 + [9], "anomaly": [0] * 18 + [1]}),
        "only": "knn",
    },
}
"""What `check-plugin` runs the analysers and the reader on, besides its own samples."""
