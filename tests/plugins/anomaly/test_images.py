import io
import zipfile

import numpy as np
import pytest
from PIL import Image

import workbench as wb
from sample_anomalies import tile
from workbench_anomaly import detectors, read_images
from workbench_anomaly.encoders.images import ImageEncoder


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


GOOD = {f"good/{seed:02}.png": tile(seed) for seed in range(12)}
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
def images(folders):
    """New and normal images, which the backbone sees only once."""
    encode, encoded = ImageEncoder.encode, {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            ImageEncoder,
            "encode",
            lambda *own: encoded.get(own[1]) or encoded.setdefault(own[1], encode(*own)),
        )
        new = zipped(NEW)
        yield read_images(wb.File("new.zip", new)), read_images(wb.File("good", folders / "good"))


@pytest.mark.parametrize("name", sorted(detectors.installed))
def test_every_detector_finds_the_hole_and_points_at_it(name, images):
    found = wb.anomalous_images(*images, detector=name)
    assert found.ranking["image"][0] == "hole.JPG"
    row, column = np.unravel_index(found.heat[2].argmax(), (16, 16))
    assert (1 <= row <= 5, 10 <= column <= 14) == (True, True)


def test_a_folder_is_judged_by_itself_and_compared_by_its_subfolders(folders):
    found = wb.anomalous_images(folders)
    assert found.scores.filter("alarm")["image"].to_list() == ["bad/hole.png"]
    assert found.notes == ("Set aside as no images: 'notes.txt'.",)
    assert wb.compare_detectors(folders, only="pca").detectors["auroc"][0] == 1


def test_a_saved_detector_scores_one_image_and_its_heat_map_is_red_at_the_hole(images, write, tmp_path):
    saved = wb.anomalous_images(*images).save(tmp_path / "tiles.detector")
    found = wb.anomalous_images(write("one.png", tile(40, hole=True)), saved)
    assert found.scores["alarm"].to_list() == [True]
    with zipfile.ZipFile(found.save(tmp_path / "maps.zip")) as archive:
        (name,) = archive.namelist()
        red, green, _ = np.asarray(Image.open(archive.open(name)), int).T
    assert ".." not in name
    assert (red - green)[168, 39] > 80 > 20 > (red - green)[40, 130]


def test_a_zip_is_analysed_over_http(serving, tmp_path):
    with serving(tmp_path) as client:
        file = client.post(
            "/api/files", files={"file": ("tiles.zip", zipped(GOOD | {"hole.png": tile(9, hole=True)}))}
        )
        answer = client.post("/api/analysers/anomalous-images", json={"folder": file.json()["id"]}).json()
        assert [each["image"] for each in answer["result"]["scores"] if each["alarm"]] == ["hole.png"]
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


def test_a_backbone_that_cannot_be_had_is_explained(folders, monkeypatch, tmp_path):
    monkeypatch.setenv("WORKBENCH_BACKBONE", str(tmp_path))
    with pytest.raises(wb.InputError, match=r"could not be downloaded or opened.*WORKBENCH_BACKBONE"):
        wb.anomalous_images(folders)
