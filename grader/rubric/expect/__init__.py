"""Ready-made checks, each of which yields findings."""

from grader.rubric.expect.charts import captions_images, plots_class_counts, plots_confusions, plots_function
from grader.rubric.expect.classifiers import plots_roc, prints_confusions, prints_report, shows_mistake
from grader.rubric.expect.designs import compiled_with, has_layers, initialised_with, learns_at
from grader.rubric.expect.functions import computes
from grader.rubric.expect.histories import marks_minimum, plots_history
from grader.rubric.expect.pipelines import pipeline, scales, searches_with
from grader.rubric.expect.plots import plots_accuracies, plots_against_size, plots_loss_curves, shows_weights
from grader.rubric.expect.rows import sound_data, trains_on
from grader.rubric.expect.scatter import plots_points, plots_predictions, plots_residuals
from grader.rubric.expect.scores import (
    prints_error,
    prints_metric,
    prints_score,
    prints_validation_accuracy,
    prints_value,
)
from grader.rubric.expect.search_reports import (
    prints_all_scores,
    prints_best_score,
    prints_times,
    prints_winner,
)
from grader.rubric.expect.searches import compares, cross_validates, score_table
from grader.rubric.expect.settings import carries, given_settings, seeded
from grader.rubric.expect.submissions import submission_format, submission_score
from grader.rubric.expect.training import (
    caused,
    is_scaled,
    is_standardised,
    learns_from,
    validates,
)
from grader.rubric.expect.values import finds_clusters, plots_sweep, shows_learnt, shows_values

__all__ = [
    "captions_images",
    "carries",
    "caused",
    "compares",
    "compiled_with",
    "computes",
    "cross_validates",
    "finds_clusters",
    "given_settings",
    "has_layers",
    "initialised_with",
    "is_scaled",
    "is_standardised",
    "learns_at",
    "learns_from",
    "marks_minimum",
    "pipeline",
    "plots_accuracies",
    "plots_against_size",
    "plots_class_counts",
    "plots_confusions",
    "plots_function",
    "plots_history",
    "plots_loss_curves",
    "plots_points",
    "plots_predictions",
    "plots_residuals",
    "plots_roc",
    "plots_sweep",
    "prints_all_scores",
    "prints_best_score",
    "prints_confusions",
    "prints_error",
    "prints_metric",
    "prints_report",
    "prints_score",
    "prints_times",
    "prints_validation_accuracy",
    "prints_value",
    "prints_winner",
    "scales",
    "score_table",
    "searches_with",
    "seeded",
    "shows_learnt",
    "shows_mistake",
    "shows_values",
    "shows_weights",
    "sound_data",
    "submission_format",
    "submission_score",
    "trains_on",
    "validates",
]
