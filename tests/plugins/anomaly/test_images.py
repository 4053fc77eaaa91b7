import io
import zipfile

import numpy as np
import pytest
from PIL import Image
from pytest import approx

import seen
import workbench as wb
from sample_anomalies import tile
from workbench_anomaly import read_images
from workbench_anomaly.detector import detectors, scores_of
from workbench_anomaly.encoders.images import ImageEncoder


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


GOOD = {f"good/{seed:02}.png": tile(seed) for seed in range(10)}
NEW = {"hole.JPG": tile(21, hole=True, format="JPEG"), "good/a.png": tile(20), "good/b.png": tile(22)}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("tiles")
    for name, content in (
        GOOD | {"bad/hole.png": tile(30, hole=True), "good/.DS_Store": b"x", "notes.txt": b"x"}
    ).items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_bytes(content)
    return root


@pytest.fixture(scope="module")
def images():
    """New and normal images."""
    return read_images(wb.File("new.zip", zipped(NEW))), read_images(wb.File("good.zip", zipped(GOOD)))


@pytest.fixture(scope="module")
def patches(images):
    """What the real backbone sees in them."""
    return [ImageEncoder.of(np.random.default_rng(0)).encode(folder) for folder in images]


@pytest.fixture
def plain_backbone(monkeypatch):
    """Describe each square by its brightness, so that a test of what follows needs no network."""

    def features(squares, projection):
        pixels = np.frombuffer(b"".join(squares), np.uint8).reshape(-1, 16, 14, 16, 14 * 3) / 255
        return pixels.mean((2, 4)).reshape(-1, 256, 1) * projection[0]

    monkeypatch.setattr("workbench_anomaly.encoders.images._features", features)
    monkeypatch.setattr("workbench_anomaly.encoders.images.WIDTH", 2)


def is_at_the_hole(heat):
    row, column = np.unravel_index(heat.argmax(), (16, 16))
    return 1 <= row <= 5 and 10 <= column <= 14


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(detectors.installed))
def test_every_detector_finds_the_hole_and_points_at_it(name, patches, train_for):
    train_for(150)
    new, normal = patches
    scores = scores_of(detectors[name](normal, np.random.default_rng(0)), new)
    assert scores.owners.argmax() == 2
    assert is_at_the_hole(scores.patches[new.owner == 2])


def test_the_facts_table_picture_and_csv_of_images(images, plain_backbone):
    result = wb.anomalous_images(*images, detector="pca")
    scores, threshold = result.heat.max((1, 2)), result.detector.threshold
    assert is_at_the_hole(result.heat[2])
    assert seen.facts(result) == {
        "Images": "3",
        "Alarms": "1",
        "Share in alarm": "33.3%",
        "Detector": "pca",
        "Threshold": f"{threshold:.3g}",
    }
    assert seen.csv(result).to_dict(as_series=False) == {
        "image": ["good/a.png", "good/b.png", "hole.JPG"],
        "score": approx(scores.tolist()),
        "alarm": [False, False, True],
    }
    table = seen.table(result, "strangest")
    assert {heading: cells[0] for heading, cells in table.items()} == {
        "Image": "hole.JPG",
        "Score": f"{scores[2]:.3g}",
        "Alarm": "yes",
    }
    sheet = Image.open(io.BytesIO(seen.block(result, "heat_maps").png))
    red, green, _ = np.asarray(sheet, int).T
    assert sheet.size == (3 * 232, 232)
    assert (red - green)[4 + 168, 32 + 39] > 80 > 20 > (red - green)[232:].max()


def test_a_folder_lists_its_images_with_their_sizes(images):
    new, _ = images
    assert seen.facts(new) == {"Images": "3"}
    assert seen.table(new, "images") == {
        "Image": ["good/a.png", "good/b.png", "hole.JPG"],
        "Width": ["160"] * 3,
        "Height": ["120"] * 3,
    }
    assert seen.csv(new).row(2, named=True) == {"image": "hole.JPG", "width": 160, "height": 120}


def test_a_folder_is_judged_by_itself_and_compared_by_its_subfolders(folders, plain_backbone):
    result = wb.anomalous_images(folders)
    assert result.scores.filter("alarm")["image"].to_list() == ["bad/hole.png"]
    assert result.notes == ("Set aside as no images: 'notes.txt'.",)
    assert wb.compare_detectors(folders, only="pca").detectors["auroc"][0] == 1


def test_a_saved_detector_makes_a_new_images_hole_red(images, plain_backbone, write, tmp_path):
    saved = wb.anomalous_images(*images).save(tmp_path / "tiles.detector")
    result = wb.anomalous_images(write("one.png", tile(40, hole=True)), saved)
    assert result.scores["alarm"].to_list() == [True]
    with zipfile.ZipFile(result.save(tmp_path / "maps.zip")) as archive:
        (name,) = archive.namelist()
        red, green, _ = np.asarray(Image.open(archive.open(name)), int).T
    assert ".." not in name
    assert (red - green)[168, 39] > 80 > 20 > (red - green)[40, 130]


@pytest.mark.slow
def test_a_zip_is_analysed_over_http(serving, tmp_path):
    with serving(tmp_path) as client:
        file = client.post(
            "/api/files", files={"file": ("tiles.zip", zipped(GOOD | {"hole.png": tile(9, hole=True)}))}
        )
        answer = client.post(
            "/api/analysers/anomalous-images", json={"folder": file.json()["id"], "detector": "pca"}
        ).json()
        assert [row["image"] for row in answer["result"]["scores"] if row["alarm"]] == ["hole.png"]
        assert "data:image/png" in client.get(f"/api/results/{answer['id']}?format=html").text
        assert client.get(f"/api/results/{answer['id']}?format=pdf").content.startswith(b"%PDF")


def test_sixteen_bit_images_keep_their_contrast():
    buffer = io.BytesIO()
    Image.fromarray(np.repeat(np.uint16([[1000, 4000]]), 50, 1).repeat(50, 0)).save(buffer, "PNG")
    pixels = read_images(wb.File("deep.png", buffer.getvalue())).squares[0]
    assert (pixels[0], pixels[-1]) == (255 // 4, 255)


def test_an_unreadable_image_is_named(write):
    with pytest.raises(wb.InputError, match=r"good/cut\.png is damaged"):
        wb.anomalous_images(write("tiles.zip", zipped(GOOD | {"good/cut.png": tile(0)[:200]})))


@pytest.mark.slow
def test_a_backbone_that_cannot_be_had_is_explained(folders, monkeypatch, tmp_path):
    monkeypatch.setenv("WORKBENCH_BACKBONE", str(tmp_path))
    with pytest.raises(wb.InputError, match=r"could not be downloaded or opened.*WORKBENCH_BACKBONE"):
        wb.anomalous_images(folders)


def test_of_many_images_the_sheet_has_eight_and_the_archive_each_under_its_name(
    images, plain_backbone, tmp_path
):
    many = read_images(wb.File("many.zip", zipped(GOOD | {"hole.png": tile(30, hole=True)})))
    result = wb.anomalous_images(many, images[1], detector="pca")
    assert Image.open(io.BytesIO(seen.block(result, "heat_maps").png)).size == (4 * 232, 2 * 232)
    with zipfile.ZipFile(result.save(tmp_path / "maps.zip")) as archive:
        maps = {name: np.asarray(Image.open(archive.open(name)), int).T for name in archive.namelist()}
    reddened = [name for name, (red, green, _) in maps.items() if (red - green)[168, 39] > 80]
    assert (len(maps), reddened) == (11, ["hole.png.png"])
