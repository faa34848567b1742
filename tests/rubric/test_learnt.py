"""Checks of probabilities, of what a model learnt, and of clusters."""

import pytest
from small_lab import SETUP, SmallLab

MORE = f"""{SETUP}
from sklearn.cluster import *
from sklearn.decomposition import PCA
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import *
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
Z = (X - X.mean(0)) / X.std(0)"""
KNN = "m = KNN(9).fit(Xa, ya); p = m.predict(Xb); q = m.predict_proba(Xb)\n"
PCA = "m = PCA(3).fit(Z); r = m.explained_variance_ratio_\n"
SWEEP = "ks = [2, 3, 4]; ms = [KMeans(k, random_state=0).fit(Z) for k in ks]\n"
# Each check, with what it looks at: the code before, some right ways, and some wrong ones.
CASES = {
    'prints_score(work, it, "test", "AUC")': (
        "models()",
        KNN,
        ["print('AUC', roc_auc_score(yb, q, multi_class='ovr'))"],
        ["print('AUC', roc_auc_score(yb, np.eye(3)[p], multi_class='ovr'))"],
    ),
    'plots_roc(work, it, "test")': (
        "models()",
        KNN,
        ["plt.plot(*roc_curve(yb == 1, q[:, 1])[:2])", "RocCurveDisplay.from_predictions(yb == 2, q[:, 2])"],
        ["plt.plot(*roc_curve(yb == 1, p == 1)[:2])", "plt.plot(*roc_curve(yb == 1, q[:, 1])[1::-1])"],
    ),
    'prints_confusions(work, it, "test")': (
        "models()",
        KNN,
        [
            "print(confusion_matrix(yb, p))",
            "pd.crosstab(yb, p, margins=True)",
            "ConfusionMatrixDisplay.from_predictions(yb, p, normalize='true')",
        ],
        ["print(confusion_matrix(ya, m.predict(Xa)))", "print(np.arange(40))"],
    ),
    'prints_report(work, it, "test")': (
        "models()",
        KNN,
        [
            "print(classification_report(yb, p))",
            "pd.DataFrame(classification_report(yb, p, output_dict=True))",
        ],
        ["print(classification_report(p, yb))"],
    ),
    'shows_mistake(work, it, "test")': ("models()", KNN, ["print(Xb[p != yb][0])"], ["pass"]),
    'shows_learnt(work, it, "explained_variance_ratio_")': (
        'models("PCA")',
        PCA,
        [
            "print(r.round(3))",
            "plt.plot(100 * r.cumsum())",
            "print(make_pipeline(StandardScaler(), PCA(2), KMeans()).fit(X)[1].explained_variance_ratio_)",
        ],
        ["print(m.explained_variance_)"],
    ),
    'shows_learnt(work, it, "components_")': (
        'models("PCA")',
        PCA,
        ["print(m.components_)", "plt.imshow(m.components_ * [[1], [-1], [1]])"],
        ["print(m.mean_)"],
    ),
    'shows_learnt(work, it, "coef_")': (
        "models()",
        "m = RidgeClassifier().fit(Z, y == 0)\n",
        ["pd.Series(m.coef_.ravel()).sort_values().plot.barh()"],
        ["print(m.intercept_)"],
    ),
    'plots_sweep(work, it, "silhouette")': (
        'sweeps("n_clusters")',
        SWEEP,
        ["plt.plot(ks, [silhouette_score(Z, m.labels_) for m in ms])"],
        ["plt.plot(ks, [m.inertia_ for m in ms])", "plt.plot([silhouette_score(Z, m.labels_) for m in ms])"],
    ),
    "finds_clusters(it, work.dataset.labels, at_least=0.75)": (
        "models()",
        "",
        [
            "KMeans(3, n_init=5).fit_predict(Z)",
            "GaussianMixture(3, n_init=3).fit(Z)",
            "AgglomerativeClustering(3).fit(Z)",
        ],
        ["KMeans(3, n_init=5).fit(X)"],
    ),
}
RUBRIC = """
from grader.rubric import Task, expect
task = Task("task")
@task.subject("There is none.")
def it(work): return work.{}
@task.check("Does it", points=1)
def does(work, it): return expect.{}
"""


@pytest.mark.parametrize("check", CASES)
def test_right_and_wrong_ways(check):
    subject, before, right, wrong = CASES[check]
    lab = SmallLab({"task": before + right[0]}, RUBRIC.format(subject, check), MORE)
    found = {code: lab.outcomes(task=before + code).get("task", [None])[0] for code in [*right, *wrong]}
    assert found == dict.fromkeys(right) | dict.fromkeys(wrong, "lost")
