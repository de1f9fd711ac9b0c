import io
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from repro import ReproError, features
from repro.features import devices, networks, stages
from repro.features.store import VectorStore
from repro.library import PhotoSearch
from repro.library.ranking import ranked
from repro.parallel import workers

pytestmark = pytest.mark.skipif(not networks.installed(), reason="the deep extra is not installed")


def test_dinov2_agrees_with_transformers_in_float32(crops):
    import torch
    import transformers

    image = np.asarray(Image.fromarray(crops.image(100)).resize((252, 168)))
    processor = transformers.AutoImageProcessor.from_pretrained(
        networks.DINOV2, do_resize=False, do_center_crop=False
    )
    with torch.inference_mode():
        tokens = transformers.AutoModel.from_pretrained(networks.DINOV2)(
            **processor(image, return_tensors="pt")
        )[0][0]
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

    transformers.AutoModel.from_pretrained(networks.DINOV2).save_pretrained(tmp_path / "model")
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


def test_the_two_precisions_nearly_agree_but_share_no_cache(crops):
    import torch

    assert networks.network("Dinov2Model", networks.DINOV2, "bfloat16").dtype == torch.bfloat16
    vectors = [features.dinov2(crops.image(0), precision=each) for each in ("float32", "bfloat16")]
    assert vectors[0] @ vectors[1] == pytest.approx(1, abs=0.003) and not np.array_equal(*vectors)
    assert (
        VectorStore("dinov2", precision="float32").table != VectorStore("dinov2", precision="bfloat16").table
    )


def test_registers_are_loaded_and_are_not_taken_for_patches(crops, tmp_path):
    import torch
    import transformers

    config = transformers.Dinov2WithRegistersConfig(
        hidden_size=32, num_hidden_layers=1, num_attention_heads=2, patch_size=14
    )
    network = transformers.Dinov2WithRegistersModel(config).eval()
    torch.nn.init.normal_(network.embeddings.register_tokens)
    network.save_pretrained(tmp_path)
    image = np.asarray(Image.fromarray(crops.image(100)).resize((252, 168)))
    pixels = (image / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.inference_mode():
        patches = network(torch.tensor(pixels).float().permute(2, 0, 1)[None])[0][0, 5:].mean(0).numpy()
    found = features.dinov2(image, str(tmp_path), "float32")[32:]
    np.testing.assert_allclose(found * np.sqrt(2), patches / np.linalg.norm(patches), atol=1e-4)


def test_indexing_leaves_the_callers_warnings_and_threads_alone(crops, empty_cache):
    import torch

    features.dinov2(crops.image(0))
    before = list(warnings.filters), torch.get_num_threads()
    with workers(2):
        features.extract(crops.subset(range(48)), "dinov2")
    with ThreadPoolExecutor() as new:
        assert (warnings.filters, new.submit(torch.get_num_threads).result()) == before


def test_the_device_can_be_chosen(crops, monkeypatch):
    monkeypatch.setenv("REPRO_DEVICE", "abacus")
    with pytest.raises(ReproError, match="device 'abacus'"):
        features.dinov2(crops.image(0))


def test_regions_follow_what_is_in_the_picture(crops):
    grass, cat = (Image.fromarray(crops.image(row)).resize((224, 336)) for row in (350, 100))
    raw = features.dinov2_regions(np.hstack([grass, cat]))
    regions, region_map = raw[768:-576].reshape(16, 384), raw[-576:].reshape(24, 24)
    np.testing.assert_allclose(np.linalg.norm(regions, axis=1), 1, atol=1e-4)
    assert len(set(region_map[:, :10].ravel()) & set(region_map[:, 14:].ravel())) <= 1
    np.testing.assert_array_equal(raw[:768], features.dinov2(np.hstack([grass, cat]), patches=432))


@pytest.mark.parametrize("count", [1, 3])
def test_the_default_features_work_on_a_few_blank_pictures(count, tmp_path):
    for number in range(count):
        Image.new("RGB", (1 + 600 * number, 400), (number, 0, 0)).save(tmp_path / f"{number}.png")
    photos = PhotoSearch(tmp_path)
    photos.add_example(tmp_path / "0.png", point=(1, 1))
    assert photos.has_regions and np.isfinite(photos.results().scores).all()
    assert all(
        max(Image.open(io.BytesIO(small)).size) <= 320
        for small in photos.thumbnails(list(photos.gallery.row_of)).values()
    )
