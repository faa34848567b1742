#!/usr/bin/env bash
# Grades submission/ into results/results.json.
{% include "common.sh" %}
# This stands if anything goes wrong from here on.
cp "$root/source/no-score.json" "$root/results/results.json"
exec timeout --verbose {{ seconds }} "$python" -P -m grader.cli.gradescope_run grade "$root"
