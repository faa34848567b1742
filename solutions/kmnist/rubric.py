"""The K-MNIST lab's private checks: whether what a notebook reports is what its models did."""

import re

import numpy as np
from checks import (
    NETWORK,
    SMALL,
    TUNED,
    is_large,
    todo1,
    todo2,
    todo3,
    todo4,
    todo5,
    todo6,
    todo7,
    todo8,
    todo9,
    unknown_picture,
)

from grader.rubric import Findings, Held, Model, Note, Plot, Right, Search, Sweep, Work, Wrong, expect


def small_models(work: Work, small_model: Model | None) -> list[Model]:
    """TODO 5's model, and any other time that the notebook trains the same network on as few images."""
    networks = [model for model in work.whole.models(NETWORK) if not is_large(work, model)]
    if small_model is None:
        return networks
    names = (*TUNED, "solver", "alpha", "activation")
    return [
        small_model,
        *(m for m in networks if all(m.settings[k] == small_model.settings[k] for k in names)),
    ]


def large_models(work: Work, large_model: Model | None) -> list[Model]:
    """TODO 6 invites more than one."""
    return [*filter(None, [large_model]), *(m for m in work.whole.models(NETWORK) if is_large(work, m))]


@todo1.check("Prints the best architecture", points=1)
def best_layers(work: Work, layer_search: Search) -> Findings:
    return expect.prints_winner(work, layer_search)


@todo1.check("Prints the best score", points=2)
def best_layer_score(work: Work, layer_search: Search) -> Findings:
    return expect.prints_best_score(work, layer_search)


@todo1.check("Prints every architecture's score", points=1)
def layer_scores(work: Work, layer_search: Search) -> Findings:
    return expect.prints_all_scores(work, layer_search)


@todo2.check("Prints the best batch size", points=1)
def best_batch(work: Work, batch_search: Search) -> Findings:
    return expect.prints_winner(work, batch_search)


@todo2.check("Prints the best score", points=2)
def best_batch_score(work: Work, batch_search: Search) -> Findings:
    return expect.prints_best_score(work, batch_search)


@todo2.check("Prints every batch size's score", points=1)
def batch_scores(work: Work, batch_search: Search) -> Findings:
    return expect.prints_all_scores(work, batch_search)


@todo3.check("Plots them against the number of parameters", points=1)
def size_axis(work: Work, sizes: Sweep) -> Findings:
    return expect.plots_against_size(work, sizes)


@todo4.check("Prints the best rate", points=1)
def best_rate(work: Work, rate_search: Search) -> Findings:
    return expect.prints_winner(work, rate_search)


@todo4.check("Prints its score", points=1)
def best_rate_score(work: Work, rate_search: Search) -> Findings:
    return expect.prints_best_score(work, rate_search)


@todo5.check("Prints its training error", points=2)
def small_training_error(work: Work, small_model: Model) -> Findings:
    return expect.prints_error(work, small_model, "training")


@todo5.check("Prints its test error", points=2)
def small_test_error(work: Work, small_model: Model) -> Findings:
    return expect.prints_error(work, small_model, "test")


@todo6.check("Prints its training error", points=2)
def large_training_error(work: Work, large_model: Model) -> Findings:
    return expect.prints_error(work, large_model, "training")


@todo6.check("Prints its test error", points=2)
def large_test_error(work: Work, large_model: Model) -> Findings:
    return expect.prints_error(work, large_model, "test")


@todo7.check("The small model gets it wrong, and the large one right", points=4)
def learned(work: Work, example: Plot, small_model: Model | None, large_model: Model | None) -> Findings:
    if not example.images:
        yield unknown_picture(example)
        return
    # A loop that draws one image after another makes a gallery.
    gallery = [
        plot for plot in work.plots if (plot.at, len(plot.images)) == (example.at, len(example.images))
    ]
    cell, rows = example.at.cell, work.rows(dict.fromkeys(row for plot in gallery for row in plot.images))
    small, large = small_models(work, small_model), large_models(work, large_model)
    if not small or not large:
        yield Wrong(
            "There is no small and large model to compare on it.", "Finish TODO 5 and TODO 6.", cell=cell
        )
        return
    # Beside the marked models, any like them that the notebook asked about this image.
    before, after = (
        [m.on(rows) for m in models if m is models[0] or any(rows.share_in(p.rows) for p in m.predictions)]
        for models in (small, large)
    )
    truth = before[0].truth
    for old in before:
        for new in after:
            fits = (old.answers != truth) & (new.answers == truth)
            # In a gallery, a few would fit by chance. A hunt ends with the one that it was after.
            if fits.any() and (len(fits) <= 4 or fits.mean() >= 1 / 3 or fits.argmax() == len(fits) - 1):
                i = fits.argmax()
                said = (
                    f"The small model reads this {truth[i]:g} as {old.answers[i]:g}, "
                    "and the large one gets it right."
                )
                yield Right(said, cell=cell)
                if not fits.all():
                    yield Note(f"{(~fits).sum()} of the {len(fits)} images would not do. Ask both models.")
                return
    if np.isnan([before[0].answers, after[0].answers]).any():
        yield Held(f"What the models make of the image in cell {cell} could not be recomputed.", cell=cell)
        return
    i = ((before[0].answers != truth) & (after[0].answers == truth)).argmin()
    old_answer, new_answer = before[0].answers[i], after[0].answers[i]
    yield Wrong(
        f"Cell {cell} shows an image of class {truth[i]:g}. "
        f"The small model reads it as {old_answer:g}, and the large one as {new_answer:g}.",
        "Keep the rows where the small model's prediction differs "
        "from the label and the large model's equals it. "
        "Check that the variables hold the models of TODO 5 and TODO 6, "
        "and that the index is into the same images.",
        cell=cell,
        found=f"small model {'right' if old_answer == truth[i] else 'wrong'}, "
        f"large model {'right' if new_answer == truth[i] else 'wrong'}",
        expected="small model wrong, large model right",
        cost=1 if old_answer == truth[i] and new_answer != truth[i] else 0.75,
    )


@todo8.check("Shows the small model's weights", points=1)
def small_weights(work: Work, weights: Plot, small_model: Model | None) -> Findings:
    if not weights.shows_weights:
        return [unknown_picture(weights)]
    return expect.shows_weights(work, small_models(work, small_model), "the small model")


@todo8.check("Then shows the large model's weights", points=1)
def large_weights(work: Work, weights: Plot, large_model: Model | None) -> Findings:
    if not weights.shows_weights:
        yield unknown_picture(weights)
        return
    large = large_models(work, large_model)
    yield from expect.shows_weights(work, large, "the large model")
    panels = [(plot, axes, each) for plot in work.plots for axes in plot.axes for each in axes.pictures]
    is_of_large = [any(model.number in picture.weights_of for model in large) for _, _, picture in panels]
    if any(is_of_large) and not all(is_of_large) and is_of_large[0] and not is_of_large[-1]:
        plot, axes, _ = panels[0]
        caption = " ".join([plot.lead, plot.figure.title, axes.title, axes.ylabel]).lower().replace(",", "")
        message = f"Cell {plot.at.cell} shows the large model's weights first"
        says_large = re.search(rf"{len(large[0].rows)}|4k|larg|big|more|grand", caption)
        if not says_large and (not caption.strip() or re.search(rf"\b{SMALL}\b|small", caption)):
            advice = "Show the small model first, or title each figure."
            yield Wrong(f"{message}, and its caption does not say so.", advice, cell=plot.at.cell)
        elif not says_large:
            yield Held(f"{message}, and its caption may not say so.", cell=plot.at.cell)


@todo9.check("Prints the SVM's training error", points=1)
def svm_training_error(work: Work, svm: Model) -> Findings:
    return expect.prints_error(work, svm, "training")


@todo9.check("Prints the SVM's test error", points=1)
def svm_test_error(work: Work, svm: Model) -> Findings:
    return expect.prints_error(work, svm, "test")


@todo9.check("Prints logistic regression's training error", points=1)
def logistic_training_error(work: Work, logistic: Model) -> Findings:
    return expect.prints_error(work, logistic, "training")


@todo9.check("Prints logistic regression's test error", points=1)
def logistic_test_error(work: Work, logistic: Model) -> Findings:
    return expect.prints_error(work, logistic, "test")


def figure(value: float) -> str:
    return "not measured" if np.isnan(value) else f"{value:.3f}"


def scores(search: Search) -> str:
    """The best comes first."""
    trials = sorted(search.trials, key=lambda trial: np.nan_to_num(trial.score, nan=-np.inf), reverse=True)
    said = [
        f"{t.settings[search.over]}: {'failed' if np.isnan(t.score) else figure(t.score)}" for t in trials
    ]
    return f"`{search.over}` by {search.method}: {'; '.join(said[:8])}{'; …' if said[8:] else '.'}"


def errors(work: Work, name: str, model: Model) -> str:
    training, test = (figure(work.measured(model, "error", split)) for split in ("training", "test"))
    return f"{name}, on {len(model.rows):,} images: training error {training}, test error {test}."


@todo1.fact
def architectures(layer_search: Search) -> str:
    return scores(layer_search)


@todo2.fact
def batch_sizes(batch_search: Search) -> str:
    return scores(batch_search)


@todo3.fact
def accuracies(work: Work, sizes: Sweep) -> str:
    said = []
    for value, model in zip(sizes.values, sizes.models, strict=True):
        training, test = (figure(work.measured(model, "accuracy", split)) for split in ("training", "test"))
        said.append(f"{value}: {training} / {test}")
    return f"Training / test accuracy: {'; '.join(said)}."


@todo4.fact
def learning_rates(rate_search: Search) -> str:
    return scores(rate_search)


@todo5.fact
def small_errors(work: Work, small_model: Model) -> str:
    return errors(work, "Small network", small_model)


@todo6.fact
def large_errors(work: Work, large_model: Model) -> str:
    return errors(work, "Large network", large_model)


@todo9.fact
def svm_errors(work: Work, svm: Model) -> str:
    return errors(work, "SVM", svm)


@todo9.fact
def logistic_errors(work: Work, logistic: Model) -> str:
    return errors(work, "Logistic regression", logistic)


@todo9.fact
def ranking(work: Work, large_model: Model, svm: Model, logistic: Model) -> str | None:
    models = {"large network": large_model, "SVM": svm, "logistic regression": logistic}
    tested = {name: work.measured(model, "error", "test") for name, model in models.items()}
    if np.isnan(list(tested.values())).any() or len(set(tested.values())) < len(tested):
        return None
    return f"From best to worst: {', '.join(sorted(tested, key=tested.__getitem__))}."
