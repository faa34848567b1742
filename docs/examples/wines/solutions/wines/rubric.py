from grader.rubric import Task, expect

reduce, elbow, cluster = Task("reduce"), Task("elbow"), Task("cluster")


@reduce.subject("No `PCA` is fitted.")
def pca(work):
    return work.models("PCA")


@reduce.check("Reduces the standardised wines", points=1)
def prepared(work, pca):
    yield from expect.trains_on(work, pca, work.rows(range(178)))
    yield from expect.pipeline(pca, "StandardScaler", together=False)


@reduce.check("Prints what each component explains", points=1)
def explained(work, pca):
    return expect.shows_learnt(work, pca, "explained_variance_ratio_", at_least=2)


@elbow.subject("No numbers of clusters are compared.")
def sweep(work):
    return work.sweeps("n_clusters")


@elbow.check("Plots the inertia of each k, on the components", points=1)
def curve(work, sweep):
    yield from expect.compares(sweep, at_least=6)
    yield from expect.pipeline(sweep.models[0], "PCA", together=False)
    yield from expect.plots_sweep(work, sweep, "inertia_")


@cluster.subject("No `KMeans` is fitted.")
def means(work):
    return work.models("KMeans") or work.whole.models("KMeans")


@cluster.check("Finds three clusters in the components", points=1)
def three(work, means):
    yield from expect.given_settings(work, means, only=["n_clusters"])
    yield from expect.pipeline(means, "PCA", together=False)


@cluster.check("Prints their silhouette score", points=1)
def silhouette(work, means):
    return expect.prints_value(work, means.learnt("silhouette")[0], "the silhouette score")
