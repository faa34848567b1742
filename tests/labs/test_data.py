import gzip
import hashlib
import http.server
import threading
import types

import numpy as np
import pytest
import tiny_lab

from grader.errors import UserError
from grader.labs import recipe as recipes
from grader.labs.data_files import obtain
from grader.labs.lab import locate
from grader.labs.recipe import Recipe, is_stand_in

CSV = b"1,2,3,0\n4,5,6,1\n"


@pytest.fixture
def lab(tmp_path):
    return tiny_lab.write(tmp_path / "lab")


def folder_of(folder, files):
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("points.csv", CSV),
        ("OFFICIAL.CSV", CSV),
        ("Points.csv.GZ", gzip.compress(CSV)),
        ("points.csv.gz", CSV),
    ],
    ids=range(4),
)
def test_any_name_and_zipping_gives_the_same_data(lab, tmp_path, name, content):
    source = obtain(Recipe(lab), folder_of(tmp_path / "d", {name: content}), [], tmp_path)
    data = Recipe(lab).prepare(source.files)
    assert (data.files, data.dataset.labels.tolist(), source.stand_in) == (
        {"data/points.csv": CSV},
        [0, 1],
        False,
    )


def test_a_named_folder_wins_and_is_never_replaced_by_another(lab, tmp_path):
    near = folder_of(tmp_path / "near", {"points.csv": b"near"})
    named = folder_of(tmp_path / "named" / "data", {"points.csv": CSV}).parent
    assert obtain(Recipe(lab), named, [near], tmp_path).files == {"points.csv": CSV}
    assert obtain(Recipe(lab), None, [tmp_path / "none", near], tmp_path).files == {"points.csv": b"near"}
    with pytest.raises(UserError, match=r"(?s)has no points\.csv.*official\.csv"):
        obtain(Recipe(lab), tmp_path, [near], tmp_path)
    with pytest.raises(UserError, match="not a folder"):
        obtain(Recipe(lab), tmp_path / "none", [near], tmp_path)


def test_stand_in_data_is_used_only_when_asked_for(lab, tmp_path):
    folder = folder_of(tmp_path / "d", {"official.csv": Recipe(lab).stand_in()["points.csv.gz"]})
    assert obtain(Recipe(lab), folder, [], tmp_path).stand_in
    with pytest.raises(UserError, match=r"(?s)holds stand-in data.*--data"):
        obtain(Recipe(lab), None, [folder], tmp_path)


def test_damaged_and_oversized_files_are_refused(lab, monkeypatch):
    with pytest.raises(UserError, match=r"points\.csv is damaged"):
        Recipe(lab).prepare({"points.csv": gzip.compress(CSV)[:-6]})
    monkeypatch.setattr(recipes, "MAX_BYTES", 8)
    with pytest.raises(UserError, match="limit"):
        Recipe(lab).prepare({"points.csv": gzip.compress(CSV)})


def test_a_fault_in_the_recipe_is_reported_by_line(lab):
    with pytest.raises(UserError, match=r"data\.py, line 10: ValueError"):
        Recipe(lab).prepare({"points.csv": b"words"})


def test_a_lab_can_do_without_files(lab, tmp_path):
    (lab.public / "data.py").write_text(
        "from grader.labs.recipe import Data\nfrom grader.records.dataset import Dataset\n"
        "from sklearn.datasets import load_iris\n"
        "def prepare(files): return Data(Dataset(*load_iris(return_X_y=True)))"
    )
    source = obtain(Recipe(lab), None, [], tmp_path)
    assert Recipe(lab).prepare(source.files).dataset.features.shape == (150, 4)


@pytest.fixture
def faults():
    """What the server does to its next requests, before it answers properly."""
    return []


@pytest.fixture
def server(lab, tmp_path, monkeypatch, faults):
    """Serves the lab's file on loopback, and yields its folder."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time", types.SimpleNamespace(sleep=lambda _: None))
    served = folder_of(tmp_path / "served", {"p.csv": CSV})

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            self.directory = served
            match faults.pop(0) if faults else None:
                case "busy":
                    self.send_error(503)
                case "hangs up":
                    self.close_connection = True
                case "cut off":
                    self.send_head().close()
                    self.wfile.write(CSV[:3])
                case None:
                    super().do_GET()

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, args=(0.01,), daemon=True).start()
        where = (
            f'"http://127.0.0.1:{listening.server_port}/p.csv", "sha256:{hashlib.sha256(CSV).hexdigest()}"'
        )
        tiny_lab.change(lab.public / "data.py", '"official.csv")', f'"official.csv"), {where}')
        yield served
        listening.shutdown()


def test_data_is_downloaded_once_and_again_if_damaged(lab, server, tmp_path):
    cache = tmp_path / "cache"
    assert obtain(Recipe(lab), None, [], cache).files == {"points.csv": CSV}
    next(cache.iterdir()).write_bytes(b"damaged")
    assert obtain(Recipe(lab), None, [], cache).files == {"points.csv": CSV}
    (server / "p.csv").unlink()
    assert obtain(Recipe(lab), None, [], cache).files == {"points.csv": CSV}


def test_a_download_is_tried_again(lab, server, faults, tmp_path):
    faults += ["busy", "hangs up", "cut off"]
    assert obtain(Recipe(lab), None, [], tmp_path / "cache").files == {"points.csv": CSV}
    assert not faults


def test_a_download_is_given_up_after_four_tries(lab, server, faults, tmp_path):
    faults += ["busy"] * 5
    with pytest.raises(UserError, match="could not be downloaded"):
        obtain(Recipe(lab), None, [], tmp_path / "cache")
    assert faults == ["busy"]


def test_a_failed_download_says_what_to_do(lab, server, tmp_path):
    (server / "p.csv").write_bytes(b"something else")
    with pytest.raises(UserError, match=r"(?s)checksum.*--data.*points\.csv or official\.csv"):
        obtain(Recipe(lab), None, [], tmp_path / "cache")
    (server / "p.csv").unlink()
    with pytest.raises(UserError, match=r"(?s)could not be downloaded.*--data"):
        obtain(Recipe(lab), None, [], tmp_path / "cache")
    assert not list((tmp_path / "cache").iterdir())


def test_the_kmnist_recipe():
    recipe = Recipe(locate("kmnist"))
    assert all(file.url.startswith("https://") for file in recipe.files)
    images, labels = (file.names[0] for file in recipe.files)
    found = {name.removesuffix(".gz"): content for name, content in recipe.stand_in().items()}
    data = recipe.prepare(found)
    seen = np.frombuffer(gzip.decompress(data.files[f"data/{images}.gz"]), np.uint8)[16:]
    assert np.array_equal(seen.reshape(10_000, 784), data.dataset.features)
    assert is_stand_in(data.files)
    plain = gzip.decompress(found[labels])
    for wrong, cause in [
        (found[images], "not a whole IDX file of labels"),
        (plain[:-1], "not a whole IDX file of labels"),
        (plain[:4] + (5).to_bytes(4) + plain[8:13], "10,000 images but 5 labels"),
    ]:
        with pytest.raises(UserError, match=cause):
            recipe.prepare(found | {labels: wrong})


@pytest.mark.parametrize(
    ("name", "content"), [("points.csv.gz", gzip.compress(CSV)), ("points.csv", CSV)], ids=range(2)
)
def test_a_file_that_is_named_gz_is_zipped_once(lab, tmp_path, name, content):
    source = tiny_lab.DATA.replace("points.csv", "points.csv.gz").replace("import io", "import gzip, io")
    (lab.public / "data.py").write_text(
        source.replace("np.loadtxt(io", "np.loadtxt(gzip.open(io").replace("]), d", "])), d")
    )
    found = obtain(Recipe(lab), folder_of(tmp_path / "d", {name: content}), [], tmp_path).files
    data = Recipe(lab).prepare(found)
    assert data.dataset.labels.tolist() == [0, 1] and gzip.decompress(data.files["data/points.csv.gz"]) == CSV
