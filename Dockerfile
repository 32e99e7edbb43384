# One image for the backend and for every worker.
FROM python:3.11-slim-bookworm AS build
# For a trainer with a GPU, build with TORCH_INDEX=https://pypi.org/simple.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN python -m venv /opt/pegwise
RUN /opt/pegwise/bin/pip install --no-cache-dir --no-deps --index-url "$TORCH_INDEX" torch==2.13.0
COPY . /source
RUN /opt/pegwise/bin/pip install --no-cache-dir /source

FROM python:3.11-slim-bookworm
RUN apt-get update \
    && apt-get install -y --no-install-recommends libegl1 libgl1 libopengl0 libegl-mesa0 libgl1-mesa-dri \
    && rm -rf /var/lib/apt/lists/*
# A new volume takes its owner from the folder that it covers.
RUN useradd --create-home --uid 10001 pegwise \
    && install -d -o pegwise -g pegwise -m 700 /data /backups /join/sim-cell /join/compute
COPY --from=build /opt/pegwise /opt/pegwise
ENV PATH=/opt/pegwise/bin:$PATH PEGWISE_DATA=/data PEGWISE_WORKER_DATA=/data PEGWISE_LOG=json
USER pegwise
WORKDIR /home/pegwise
ENTRYPOINT ["pegwise"]
