#!/usr/bin/env bash
# Installs the grader, with the versions that this zip was built with, and grades the solution once.
{% include "common.sh" %}
umask 022
if [ ! -x "$python" ] && ! python{{ python }} -m venv "$root/environment/venv" 2>/dev/null; then
    # The base image has another Python, so uv fetches this one.
    python3 -m pip --version || { apt-get update && apt-get install -y python3-pip; }
    python3 -m pip install --target "$root/environment/uv" uv
    rm -rf "$root/environment/venv"
    UV_PYTHON_INSTALL_DIR="$root/environment/python" \
        "$root/environment/uv/bin/uv" venv --seed --python {{ python }} "$root/environment/venv"
fi
cd "$root/source"
"$python" -m pip install --no-cache-dir --disable-pip-version-check --requirement requirements.txt
"$python" -P -m grader.cli.gradescope_run rehearse "$root"
