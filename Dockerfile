# The grader in a Linux container. docs/safety.md shows how to build and run it.
FROM python:3.14-slim AS build

# "keras" for the Keras labs, "cluster" for Dask, or both with a comma between.
ARG EXTRAS=""
COPY . /source
RUN python -m venv /opt/grader \
    && /opt/grader/bin/pip install --no-cache-dir --only-binary :all: \
        --constraint /source/constraints.txt "/source${EXTRAS:+[$EXTRAS]}"

# The source stays behind, so the only solutions here are the installed ones, which confinement hides.
FROM python:3.14-slim
COPY --from=build /opt/grader /opt/grader

# Any user may write here, so that `docker run --user` can name the owner of the results.
RUN mkdir --mode 1777 /cache /course
ENV PATH=/opt/grader/bin:$PATH GRADER_CACHE_DIR=/cache HOME=/tmp
USER 1000:1000
WORKDIR /course
ENTRYPOINT ["grade"]
