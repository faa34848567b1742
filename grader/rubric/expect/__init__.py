"""Ready-made checks, each of which yields findings."""

from grader.rubric.expect.errors import prints_error
from grader.rubric.expect.functions import computes
from grader.rubric.expect.metrics import prints_metric
from grader.rubric.expect.pipelines import pipeline, searches_with
from grader.rubric.expect.plots import plots_accuracies, plots_against_size, plots_loss_curves, shows_weights
from grader.rubric.expect.reports import prints_all_scores, prints_best_score, prints_times, prints_winner
from grader.rubric.expect.rows import sound_data, trains_on
from grader.rubric.expect.scatter import plots_points, plots_predictions, plots_residuals
from grader.rubric.expect.searches import compares, cross_validates, score_table
from grader.rubric.expect.settings import carries, given_settings, seeded

__all__ = [
    "carries",
    "compares",
    "computes",
    "cross_validates",
    "given_settings",
    "pipeline",
    "plots_accuracies",
    "plots_against_size",
    "plots_loss_curves",
    "plots_points",
    "plots_predictions",
    "plots_residuals",
    "prints_all_scores",
    "prints_best_score",
    "prints_error",
    "prints_metric",
    "prints_times",
    "prints_winner",
    "score_table",
    "searches_with",
    "seeded",
    "shows_weights",
    "sound_data",
    "trains_on",
]
