FROM python:3.11-slim-bookworm

# PNG and PDF pictures take their letters from installed fonts; Nanum has the Korean ones.
RUN apt-get update \
    && apt-get install -y --no-install-recommends fontconfig fonts-liberation fonts-nanum \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 workbench \
    && install -d -o workbench -g workbench /workspace

COPY . /source
# --build-arg EXTRAS= leaves these out. pm4py is under the AGPL.
ARG EXTRAS=neural,pm4py
# uv knows where to find the build of torch for CPUs, which is several gigabytes smaller.
RUN pip install --no-cache-dir uv \
    && uv pip install --system --no-cache --compile-bytecode --torch-backend cpu \
       --constraint /source/constraints.txt "/source${EXTRAS:+[$EXTRAS]}"

USER workbench
ENV WORKBENCH_HOST=0.0.0.0 WORKBENCH_WORKSPACE=/workspace PORT=8000 NUMBA_CACHE_DIR=/home/workbench/numba
VOLUME /workspace
EXPOSE 8000
HEALTHCHECK --start-period=20s CMD ["python", "-c", \
    "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['PORT']), timeout=5); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
CMD ["workbench", "serve"]
