import numpy as np
import pytest

import corpora

Image = pytest.importorskip("PIL.Image")
photographs = pytest.importorskip("skimage.data")
transformers = pytest.importorskip("transformers")
torch = pytest.importorskip("torch")

RESNET = "microsoft/resnet-50"


@pytest.fixture
def pictures(tmp_path):
    """Real photographs as cameras and editors save them, with how each should look."""
    folder = tmp_path / "images"
    (folder / "sub").mkdir(parents=True)
    cat, grey = Image.fromarray(photographs.chelsea()), photographs.camera()
    cat.save(folder / "cat.png")
    Image.fromarray(grey).save(folder / "sub" / "grey.PNG")
    Image.fromarray(grey.astype(np.uint16) * 257).save(folder / "deep.png")
    cat.convert("CMYK").save(folder / "cmyk.tiff")
    turned = Image.Exif()
    turned[0x0112] = 6  # the camera was held on its side
    cat.rotate(90, expand=True).save(folder / "turned.png", exif=turned)
    cat.save(folder / "broken.jpg")
    (folder / "broken.jpg").write_bytes((folder / "broken.jpg").read_bytes()[:2000])
    man = Image.fromarray(grey).convert("RGB")
    upright = {"cat.png": cat, "cmyk.tiff": cat, "deep.png": man, "sub/grey.PNG": man}
    return folder, upright | {"turned.png": cat}


def directly(name, pictures):
    processor = transformers.AutoImageProcessor.from_pretrained(name, use_fast=False)
    with torch.no_grad():
        model = transformers.AutoModel.from_pretrained(name).eval()
        return model(**processor(list(pictures), return_tensors="pt"))


def test_features_equal_the_models_own(pictures, run, tmp_path, write, offline):
    folder, expected = pictures
    try:
        own = directly(RESNET, expected.values()).pooler_output.flatten(1)
    except OSError as error:
        pytest.skip(f"{RESNET} cannot be downloaded here: {error}")
    out = tmp_path / "features.npz"
    result = run("features", folder, "--out", out, "--model", RESNET, "--batch-size", 4)
    assert (result.status, "5 images, 2,048 features each; 1 skipped" in result.out) == (0, True)
    assert [line.split(":")[1] for line in result.err.splitlines()] == [
        f" Skipped {folder}/broken.jpg"
    ]
    program = "import corpora, sys; corpora.extract_features(*sys.argv[1:3], model=sys.argv[3])"
    cached = offline(program, folder, out, RESNET)
    assert (cached.status, cached.requests) == (0, []), cached.err
    captions = corpora.load(write("a.txt", "".join(f"{name}#0\ta cat\n" for name in expected)))
    ours = np.stack(list(corpora.read_features(out, captions).values()))
    np.testing.assert_allclose(ours, own, atol=1e-4)
    assert np.abs(ours[0] - ours[2]).max() > 1


def test_a_pooling_layer_that_was_never_trained_is_not_used(pictures, tmp_path):
    folder, expected = pictures
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    config = transformers.ViTConfig(**sizes, num_attention_heads=2)
    transformers.ViTForImageClassification(config).save_pretrained(tmp_path / "vit")
    transformers.ViTImageProcessor().save_pretrained(tmp_path / "vit")
    done = corpora.extract_features(folder, tmp_path / "f.npz", model=str(tmp_path / "vit"))
    assert done.skipped == ("broken.jpg",)
    own = directly(tmp_path / "vit", expected.values()).last_hidden_state[:, 0]
    with np.load(tmp_path / "f.npz") as stored:
        np.testing.assert_allclose(stored["features"], own, atol=1e-5)


def tiny(folder, kind, dtype=torch.float32):
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    torch.manual_seed(0)
    model = transformers.AutoModel.from_config(kind(**sizes, num_attention_heads=2))
    model.half().to(dtype).save_pretrained(folder)
    transformers.ViTImageProcessor().save_pretrained(folder)
    return str(folder)


def test_weights_of_16_bits_compute_in_32(pictures, tmp_path):
    for dtype in (torch.float16, torch.float32):
        model = tiny(tmp_path / str(dtype), transformers.ViTConfig, dtype)
        corpora.extract_features(pictures[0], f"{model}.npz", model=model)
    half, full = (np.load(file)["features"] for file in sorted(tmp_path.glob("*.npz")))
    assert (half == full).all()


def test_a_model_that_masks_at_random_is_refused(pictures, tmp_path):
    model = tiny(tmp_path / "mae", transformers.ViTMAEConfig)
    with pytest.raises(corpora.InputError, match="different features each time"):
        corpora.extract_features(pictures[0], tmp_path / "f.npz", model=model)


def test_no_picture_becomes_black(tmp_path, caplog):
    (folder := tmp_path / "images").mkdir()
    grey = photographs.camera()
    Image.fromarray(grey.astype(np.int32)).save(folder / "integers.tiff")
    Image.fromarray(grey.astype(np.float32) / 255).save(folder / "floats.tiff")
    Image.fromarray(grey).save(folder / "grey.png")
    Image.fromarray(np.dstack([grey * 0, 255 - grey])).save(folder / "ink.png")
    model = tiny(tmp_path / "vit", transformers.ViTConfig)
    done = corpora.extract_features(folder, tmp_path / "f.npz", model=model)
    assert done.skipped == ("floats.tiff", "integers.tiff")
    assert "Save it with 8 or 16 bits" in caplog.text
    np.testing.assert_allclose(*np.load(tmp_path / "f.npz")["features"], atol=1e-5)


def test_refusals(run, write, tmp_path):
    images, out = write("images/a.jpg", b"").parent, tmp_path / "f.npz"
    for arguments, message in [
        ([tmp_path / "absent", "--out", out], "no such folder"),
        ([write("empty/a.txt", "").parent, "--out", out], "holds no images"),
        ([images, "--out", tmp_path / "f.npy"], "End the name in .npz"),
        ([images, "--out", out, "--model", images], "cannot be loaded"),
    ]:
        result = run("features", *arguments)
        assert (result.status, message in result.err) == (2, True), result.err
    assert not out.exists()
