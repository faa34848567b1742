"""What students' notebooks ordinarily do loses no evidence and raises no flag."""

import textwrap

import numpy as np
import pytest
from engine import LOAD, printed, run

SCORE = "\nprint(model.score(X_test, y_test))"
# Each leaves a trained `model`, which is then scored.
TRAINING = {
    "tqdm": """
        from tqdm.auto import tqdm
        from tqdm.notebook import trange
        for _ in tqdm(trange(2)):
            model = mlp().fit(X_train, y_train)""",
    "widgets": """
        import ipywidgets
        @ipywidgets.interact(units=(2, 6))
        def train(units=3):
            global model
            model = mlp(hidden_layer_sizes=units).fit(X_train, y_train)""",
    "time": "%%time\nmodel = mlp().fit(X_train, y_train)",
    "capture": "%%capture\nmodel = mlp(verbose=True).fit(X_train, y_train)",
    "timeit": "model = mlp()\n%timeit -n2 -r2 model.fit(X_train, y_train)\n%timeit -n9 -r2 model.predict(X)",
    "joblib": """
        from joblib import Parallel, delayed
        model, _ = Parallel(n_jobs=-1)(delayed(mlp(alpha=a).fit)(X_train, y_train) for a in (1, 2))""",
    "threads": """
        from concurrent.futures import ThreadPoolExecutor
        model, _ = ThreadPoolExecutor(2).map(lambda a: mlp(alpha=a).fit(X_train, y_train), (3, 4))""",
    "processes": """
        from multiprocessing import Pool
        def train(alpha):
            return mlp(alpha=alpha).fit(X_train, y_train)
        with Pool(2) as pool:
            model, _ = pool.map(train, (5, 6))""",
    "pickle": "import pickle\nmodel = pickle.loads(pickle.dumps(mlp().fit(X_train, y_train)))",
    "saved": r"""
        import joblib
        joblib.dump(mlp().fit(X_train, y_train), r"C:\Users\me\model.pkl")
        model = joblib.load(r"C:\Users\me\model.pkl")""",
    "deepcopy": "import copy\nmodel = copy.deepcopy(mlp().fit(X_train, y_train))",
    "unseeded": "model = mlp(random_state=None).fit(X_train, y_train)",
    "generator": "model = mlp(random_state=np.random.RandomState(3)).fit(X_train, y_train)",
    "partial_fit": """
        model = mlp(random_state=None)
        for start in range(0, 90, 30):
            model.partial_fit(X[start : start + 30], y[start : start + 30], classes=np.unique(y))
            model.predict(X[:2])""",
    "warm_start": """
        model = mlp(warm_start=True, max_iter=1, solver="sgd")
        for rate in (0.1, 0.01):
            model.set_params(learning_rate_init=rate).fit(X_train, y_train)""",
    "subclass": """
        class Logged(MLPClassifier):
            def fit(self, X, y):
                super().fit(X, y)
                self.history_ = list(self.loss_curve_)
                return self
        model = GridSearchCV(Logged(2, max_iter=2), {"alpha": [2, 3]}, cv=2).fit(X_train, y_train)""",
    "keywords": "model = mlp(early_stopping=True).fit(y=list(y_train), X=X_train.tolist())",
    "weights": "model = LogisticRegression().fit(X_train, y_train, sample_weight=y_train + 1.0)",
    "pipeline": """
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler
        model = make_pipeline(StandardScaler(), mlp(warm_start=True))
        model.fit(X_train, y_train).fit(X_train, y_train)""",
    "pipeline_search": """
        steps = make_pipeline(StandardScaler(), "passthrough", mlp())
        model = GridSearchCV(steps, {"mlpclassifier__alpha": [1, 2]}, cv=2).fit(X_train, y_train)""",
    "frames_between_steps": """
        scaler = StandardScaler().set_output(transform="pandas")
        model = make_pipeline(scaler, mlp()).fit(X_train, y_train)""",
    "own_step": """
        from sklearn.base import BaseEstimator, TransformerMixin
        class Centre(TransformerMixin, BaseEstimator):
            def fit(self, X, y=None):
                return self
            def transform(self, X):
                return X - 0.5
        steps = make_pipeline(Centre(), mlp())
        model = GridSearchCV(steps, {"mlpclassifier__alpha": [1, 2]}, cv=2).fit(X_train, y_train)""",
    "forest": """
        from sklearn.ensemble import RandomForestClassifier
        model = RandomForestClassifier(3, n_jobs=2).fit(X_train, y_train)""",
    "neighbours": """
        from sklearn.neighbors import KNeighborsClassifier
        model = KNeighborsClassifier().fit(X_train, y_train)""",
    "svm": "from sklearn.svm import SVC\nmodel = SVC(C=10).fit(X_train, y_train)",
}
# Each must only run cleanly.
CHORES = {
    "backends": """
        %matplotlib widget
        %config InlineBackend.figure_format = 'svg'
        import matplotlib
        matplotlib.use("TkAgg")
        plt.ion(); plt.plot([1, 2]); plt.pause(100); plt.gcf().show()""",
    "installs": "!pip install torch\n%pip install torch\n!wget example.invalid/data",
    "shell": """
        found = !ls data
        assert found == ["glyphs.npz"]
        !cp data/glyphs.npz copy
        open("copy").close()""",
    "input": "assert input('Go on?') == '' and int(input()) == 0",
    "exit": "exit()\nquit()",
    "colab": """
        from google.colab import drive
        drive.mount("/content/drive")
        %cd /content/drive/MyDrive/lab
        np.load("/content/drive/MyDrive/lab/data/glyphs.npz").close()""",
    "own_paths": r"""
        import os, pathlib, shutil
        os.chdir("C:/Users/me/lab")
        open(r"C:\Users\me\lab\data\glyphs.npz", "rb").close()
        assert os.listdir("/Users/me/lab/data") == ["glyphs.npz"]
        assert pathlib.Path("/Users/me/glyphs.npz").read_bytes()
        shutil.copy2("../../glyphs.npz", "mine.npz")""",
    "own_folders": """
        import pandas as pd
        os.makedirs("../results/tables", exist_ok=True)
        pathlib.Path("../figures/new").mkdir(parents=True)
        pathlib.Path("here/new").mkdir(parents=True)
        assert os.path.isdir("here/new")
        pd.DataFrame({"a": [1]}).to_csv("../results/tables/a.csv")
        assert len(pd.read_csv("../results/tables/a.csv")) == 1""",
    "subfolder": "os.chdir('data')\nnp.load('data/glyphs.npz').close()\nos.chdir('..')",
    "styled_table": "pd.DataFrame({'a': [1]}).style.highlight_max()",
    "experimental": "from sklearn.experimental import enable_halving_search_cv",
    "autoreload": "%load_ext autoreload\n%autoreload 2",
}
OTHERS = {
    "standardised": """
        scaler = StandardScaler().fit(X_train)
        mlp().fit(scaler.transform(X_train), y_train).predict(scaler.transform(X_test))""",
    "frames": """
        names, columns = np.array(["o", "ki", "su"]), [f"p{i}" for i in range(64)]
        model = mlp().fit(pd.DataFrame(X_train, columns=columns), pd.Series(names[y_train]))
        model.predict(pd.DataFrame(X_test, columns=columns))""",
    "own_accuracy": "cross_val_score(mlp(), X, y, cv=2, scoring=lambda m, X, y: (m.predict(X) == y).mean())",
    "winners_extended": """
        search = GridSearchCV(mlp(), {"alpha": [2, 1]}, cv=2).fit(X_train, y_train)
        search.best_params_["max_iter"] = 3
        search.cv_results_["mean_test_score"].sort()""",
    "other_searches": """
        from sklearn.model_selection import RandomizedSearchCV, learning_curve, validation_curve
        options = {"cv": KFold(2, shuffle=True), "scoring": ["accuracy", "f1_macro"], "refit": "accuracy"}
        RandomizedSearchCV(mlp(), {"alpha": np.logspace(-2, 0, 3)}, n_iter=2, **options).fit(X, y).score(X, y)
        validation_curve(mlp(), X, y, param_name="batch_size", param_range=[40], cv=2)
        learning_curve(mlp(), X, y, train_sizes=[30], cv=2)""",
    "search_on_frames": """
        frame = pd.DataFrame(X, index=range(500, 650))
        search = GridSearchCV(mlp(), {"alpha": [1]}, cv=2, return_train_score=True)
        search.fit(frame, pd.Series(names[y], index=frame.index, dtype="category")).predict(frame[:3])""",
    "displays": """
        import seaborn as sns
        from sklearn.metrics import ConfusionMatrixDisplay
        sns.heatmap(ConfusionMatrixDisplay.from_estimator(mlp().fit(X, y), X, y).confusion_matrix, annot=True)
        plt.figure().add_subplot(projection="3d").scatter([1], [2], [3])
        plt.figure().gca().hist(y)
        plt.errorbar(["a", "b"], [1, 2], [0.1, 0.1], label="$x^2$"); plt.legend(); plt.boxplot(X[:, :2])
        plt.figure().gca().pcolormesh(X[:3, :3]); plt.colorbar(plt.contourf(X[:3, :3])); plt.pie([1, 2])""",
    "saved_figure": "plt.plot([3, 1, 2])\nplt.savefig('/home/me/figures/loss.pdf')\nplt.close()",
    "montage": """
        tiles = mlp(alpha=9).fit(X_train, y_train).coefs_[0].T.reshape(2, 2, 8, 8)
        plt.imshow(np.block([[np.pad(tile, 1) for tile in row] for row in tiles]))""",
    "picture": "plt.imshow(1 - X[17].reshape(8, 8))",
}
CELLS = {"load": LOAD}
for name, source in TRAINING.items():
    CELLS |= {name: textwrap.dedent(source), f"{name} scored": SCORE}
CELLS |= CHORES | OTHERS
NUMBER = {name: number for number, name in enumerate(CELLS, 1)}


@pytest.fixture(scope="module")
def trace():
    return run(*CELLS.values())


def of(records, name):
    return [record for record in records if record.at.cell == NUMBER[name]]


def test_nothing_is_flagged(trace):
    assert trace.flags == []


@pytest.mark.parametrize("name", [*TRAINING, *CHORES, *OTHERS])
def test_runs_cleanly(trace, name):
    cell = trace.cells[NUMBER[name] - 1]
    assert cell.incident is None, printed(cell, "error")


@pytest.mark.parametrize("name", TRAINING)
def test_the_printed_score_is_recomputed(trace, name):
    (prediction,) = of(trace.predictions, f"{name} scored")
    assert trace.fits[prediction.fit].at.cell == NUMBER[name]
    assert trace.rows[prediction.rows].index.tolist() == list(range(90, 150))
    accuracy = np.mean(prediction.values == np.arange(90, 150) % 3)
    assert float(printed(trace.cells[NUMBER[name]])) == accuracy


@pytest.mark.parametrize(
    ("name", "scorings"),
    [
        *((name, ["default"] * 4) for name in ("subclass", "pipeline_search", "own_step")),
        *((name, ["default"] * 2) for name in ("own_accuracy", "search_on_frames")),
        ("other_searches", ["accuracy"] * 4 + ["default"] * 4),
    ],
)
def test_every_fold_is_seen(trace, name, scorings):
    assert [fold.scoring for fold in of(trace.folds, name)] == scorings


def test_continued_training_is_a_chain(trace):
    fits = of(trace.fits, "partial_fit")
    assert [len(fit.loss_curve) for fit in fits] == [1, 2, 3]
    assert trace.fits[fits[2].after] is fits[1]


def test_a_timed_prediction_is_kept_once(trace):
    assert len(of(trace.predictions, "timeit")) == 1


@pytest.mark.parametrize("name", ["standardised", "frames"])
def test_rows_and_labels_are_recognised_in_any_form(trace, name):
    (fit,) = (fit for fit in of(trace.fits, name) if fit.task != "transformation")
    (prediction,) = of(trace.predictions, name)
    assert trace.rows[fit.rows].index.tolist() == list(range(90))
    assert trace.rows[prediction.rows].index.tolist() == list(range(90, 150))
    assert fit.meanings is not None
    assert set(prediction.values) <= {0, 1, 2}


def test_any_backend_and_format_shows_a_png(trace):
    assert "png" in [output.kind for output in trace.cells[NUMBER["backends"] - 1].outputs]


def test_a_figure_that_is_only_saved_counts(trace):
    (figure,) = of(trace.figures, "saved_figure")
    assert figure.axes[0].series[0].y.tolist() == [3, 1, 2]


def test_pictures_are_identified(trace):
    (montage,), (picture,) = of(trace.figures, "montage"), of(trace.figures, "picture")
    number = trace.fits.index(of(trace.fits, "montage")[0])
    assert [shown.weights_of for shown in montage.axes[0].pictures] == [(number,)] * 4
    assert [shown.row for shown in picture.axes[0].pictures] == [17]
