set -eu

# Gradescope runs these scripts from /autograder or from /autograder/source.
root=$(cd "$(dirname "$0")" && pwd)
[ -d "$root/source" ] || root=$(dirname "$root")
if [ ! -f "$root/source/no-score.json" ]; then
    echo "Unzip the autograder into a folder called source, inside an empty one." >&2
    exit 1
fi
python="$root/environment/venv/bin/python"
export GRADER_CACHE_DIR="$root/cache"

# Without Landlock, each notebook runs as a user of its own, who may enter nothing here but the environment.
export GRADER_USER_FALLBACK=1
mkdir -p "$root/results" "$root/cache"
find "$root" -mindepth 1 -maxdepth 1 ! -name environment ! -type l -exec chmod go= {} +
