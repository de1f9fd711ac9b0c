import numpy as np
import pytest
from PIL import Image

from repro import ReproError, features
from repro.features import deep
from repro.features.store import VectorStore
from repro.library import PhotoSearch
from repro.library.commands import ranked
from repro.parallel import workers

pytestmark = pytest.mark.skipif(not deep.installed(), reason="the deep extra is not installed")


def test_dinov2_agrees_with_transformers_in_float32(crops):
    import torch
    import transformers

    image = np.asarray(Image.fromarray(crops.image(100)).resize((252, 168)))
    processor = transformers.AutoImageProcessor.from_pretrained(
        deep.DINOV2, do_resize=False, do_center_crop=False
    )
    with torch.inference_mode():
        tokens = transformers.AutoModel.from_pretrained(deep.DINOV2)(**processor(image, return_tensors="pt"))[
            0
        ][0]
    halves = features.dinov2(image).reshape(2, -1) * np.sqrt(2)
    for ours, theirs in zip(halves, (tokens[0], tokens[1:].mean(0)), strict=True):
        assert ours @ (theirs / theirs.norm()).numpy() == pytest.approx(1, abs=0.003)


def test_threads_give_the_vectors_of_single_pictures(crops, empty_cache):
    some = crops.subset(range(0, 600, 30))
    with workers(2):
        matrix = features.extract(some, "dinov2")
    np.testing.assert_array_equal(matrix[17], features.dinov2(some.image(17)))


@pytest.mark.parametrize("shape", [(1, 1), (1, 320), (320, 2)])
def test_odd_shapes(shape):
    assert np.linalg.norm(features.dinov2(np.zeros((*shape, 3), np.uint8))) == pytest.approx(1, abs=1e-5)


def test_a_model_from_a_folder(crops, tmp_path, monkeypatch):
    import transformers

    transformers.AutoModel.from_pretrained(deep.DINOV2).save_pretrained(tmp_path / "model")
    by_name = VectorStore("dinov2")
    monkeypatch.setenv("REPRO_DINOV2", str(tmp_path / "model"))
    from_folder = VectorStore("dinov2")
    assert from_folder.table != by_name.table
    assert np.array_equal(from_folder.compute(crops.image(0)), by_name.compute(crops.image(0)))
    (tmp_path / "empty").mkdir()
    with pytest.raises(ReproError, match="Could not load the model"):
        features.dinov2(crops.image(0), model=str(tmp_path / "empty"))
    with pytest.raises(ReproError, match="weights"):
        features.siglip(crops.image(0), model=str(tmp_path / "model"))


def test_a_search_starts_from_words(make_folder):
    folder = make_folder(numbers=range(3))
    for words in ("grass", "cat"):
        assert ranked(folder, words=words)[0][0].startswith(words)
    PhotoSearch(folder, "s", "siglip").set_words("grass " * 100)
    again = PhotoSearch(name="s")
    assert again.name_of(again.grid[0]).startswith("grass")
    assert not PhotoSearch(name="s", features="histogram").started
    again.undo()
    assert not again.started


def test_a_cpu_without_bfloat16_gives_nearly_the_same_vector(crops, monkeypatch):
    import torch

    usual = features.dinov2(crops.image(0))
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    monkeypatch.setattr(deep, "_on_device", deep._on_device.__wrapped__)
    assert deep._network("Dinov2Model", deep.DINOV2).dtype == torch.float32
    assert features.dinov2(crops.image(0)) @ usual == pytest.approx(1, abs=0.003)
