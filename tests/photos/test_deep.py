import io
import platform
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from repro import ReproError, features, load_image
from repro.datasets import reading
from repro.datasets.folder import Folder
from repro.features import devices, networks, stages
from repro.features.store import VectorStore
from repro.library import PhotoSearch
from repro.library.ranking import ranked
from repro.library.thumbnails import ThumbnailStore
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
    halves = features.dinov2(image, precision="float32").reshape(2, -1) * np.sqrt(2)
    for ours, theirs in zip(halves, (tokens[0], tokens[1:].mean(0)), strict=True):
        assert ours @ (theirs / theirs.norm()).numpy() == pytest.approx(1, abs=1e-5)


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


def test_a_download_that_breaks_off_is_named_as_the_cause(monkeypatch):
    import transformers

    def broken(*arguments, **options):
        raise OSError("Make sure that the name is correct.") from EOFError("The peer closed the connection.")

    monkeypatch.setattr(transformers.AutoConfig, "from_pretrained", broken)
    with pytest.raises(ReproError, match=r"some/model: The peer closed the connection\. If its download"):
        networks.part("AutoConfig", "some/model")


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


@pytest.mark.parametrize(("precision", "least"), [("bfloat16", 0.998), ("int8", 0.98), ("int8_merged", 0.92)])
def test_a_precision_stays_near_float32_but_shares_no_cache_with_it(precision, least, crops, monkeypatch):
    if precision.startswith("int8") and platform.machine() not in ("x86_64", "AMD64"):
        pytest.skip("int8 is for x86")
    monkeypatch.setenv("REPRO_DEVICE", "cpu")
    for row in (100, 250):
        vectors = [features.dinov2(crops.image(row), precision=each) for each in ("float32", precision)]
        assert least < vectors[0] @ vectors[1] < 1 - 1e-6
    monkeypatch.setenv("REPRO_PRECISION", precision)
    others = {VectorStore("dinov2", precision=each).table for each in devices.PRECISIONS.keys() - {precision}}
    assert len(others) == 3 and VectorStore("dinov2").table not in others


def test_an_unknown_precision_is_refused():
    with pytest.raises(ReproError, match="precision 'int3'"):
        VectorStore("dinov2", precision="int3")


def test_the_int8_product_does_not_overflow_at_the_extremes():
    import torch

    from repro.features._int8 import Int8Linear

    linear = torch.nn.Linear(64, 3)
    linear.weight.data = torch.tensor([[1.0], [-1.0], [0.0]]).repeat(1, 64)
    x = torch.tensor([[[5.0], [0.0], [1.0]]]).repeat(1, 1, 64)
    np.testing.assert_allclose(Int8Linear(linear)(x), linear(x).detach(), atol=1e-3)


def test_merging_joins_the_patches_that_are_alike():
    import torch

    from repro.features._merging import _groups

    patches = torch.randn(12, 64, generator=torch.Generator().manual_seed(0))
    patches[[0, 4, 6, 10]] = patches[[3, 3, 7, 1]]
    assert _groups(patches).tolist() == [2, 0, 1, 2, 2, 3, 4, 4, 5, 6, 0, 7]


def test_resizing_agrees_with_pillow(crops):
    image = np.asarray(Image.fromarray(crops.image(100)).resize((700, 300)))
    expected = np.asarray(Image.fromarray(image).resize((224, 100), Image.Resampling.BICUBIC), int)
    assert np.abs(stages.Stages(lambda *_: (100, 224), None).prepare(image) - expected).max() <= 2


@pytest.mark.parametrize("name", ["dinov2", "dinov2_regions"])
def test_the_batched_path_of_a_gpu_gives_the_vectors_of_single_pictures(name, crops, tmp_path, monkeypatch):
    """On a GPU if there is one."""
    for number in range(7):
        picture = Image.fromarray(crops.image(80 * number)).resize([(400, 300), (200, 300)][number % 2])
        picture.save(tmp_path / f"{number}.png")
    (tmp_path / "broken.png").write_text("no picture")
    on_gpu = devices.device() != "cpu"
    monkeypatch.setattr(devices, "takes_batches", lambda: True)
    monkeypatch.setenv("REPRO_PRECISION", "bfloat16" if on_gpu else "float32")
    monkeypatch.setattr(reading, "BATCH", 4 if name == "dinov2" else 128)  # with workers, and without
    store, folder = VectorStore(name), Folder(tmp_path)
    assert store.batched() and max(folder.read(folder.pending(), [store, ThumbnailStore()])) == 8
    pictures = folder.pictures()
    assert len(pictures) == 7 and len(ThumbnailStore().holds(pictures.values())) == 4

    monkeypatch.setenv("REPRO_DEVICE", "cpu")
    single = VectorStore(name, precision="float32")
    expected = np.vstack([single.compute(load_image(tmp_path / file)) for file in pictures]).astype(float)
    found = store.rows(list(pictures.values())).astype(float)
    assert (found * expected)[:, :768].sum(axis=1).min() > (0.998 if on_gpu else 0.9995)
    if name == "dinov2_regions":  # Rounding may move a patch to another group, but hardly the best matches.
        regions, others = (each[:, 768:-576].reshape(7, 16, -1) for each in (found, expected))
        assert (regions @ others.mT).max(axis=2).mean() > 0.98


def test_batches_shrink_to_the_memory_that_there_is():
    import torch

    sizes, room = [], 3

    def embed(pictures):
        if len(pictures) > room:
            raise torch.OutOfMemoryError
        sizes.append(len(pictures))
        return pictures[:, 0, 0, :1]

    pictures = [np.full((2, 1 + number % 2, 3), number, np.uint8) for number in range(20)]
    assert np.ravel(stages.Stages(None, embed).in_batches(pictures)).tolist() == list(range(20))
    assert sizes == [2] * 10
    room = 0
    with pytest.raises(ReproError, match="even for one picture"):
        stages.Stages(None, embed).in_batches(pictures)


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
        VectorStore("dinov2", precision="float32")
    monkeypatch.setenv("REPRO_DEVICE", "CPU:0")
    assert devices.device() == "cpu"
    monkeypatch.setenv("REPRO_DEVICE", "cuda:99")
    with pytest.raises(ReproError, match="Cannot use the device 'cuda:99'"):
        features.dinov2(crops.image(0))
    with pytest.raises(ReproError, match="int8 needs the device cpu"):
        features.dinov2(crops.image(0), precision="int8")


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
