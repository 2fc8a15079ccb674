# From the repository's root: docker build -f deploy/Dockerfile -t jev-graph .

# Any glibc image whose python3 is 3.11 or later and has venv.
ARG BASE=docker.io/library/python:3.11-slim-bookworm

FROM ${BASE} AS build
ENV ORT_DISABLE_TELEMETRY=1
# true puts the default encoder in the image. With false, each container downloads it into /tmp.
ARG ENCODER=true
ARG PIP_INDEX_URL
ARG HF_ENDPOINT
# Mirrors can be slow to start a reply, and serve plain downloads only.
ENV PIP_DEFAULT_TIMEOUT=180 HF_HUB_ETAG_TIMEOUT=180 HF_HUB_DOWNLOAD_TIMEOUT=180 HF_HUB_DISABLE_XET=1
COPY . /source
# The optional secret "ca" is the CA bundle to trust for these downloads.
RUN --mount=type=secret,id=ca set -e; \
    if [ -s /run/secrets/ca ]; then export PIP_CERT=/run/secrets/ca SSL_CERT_FILE=/run/secrets/ca; fi; \
    python3 -m venv /opt/jev-graph; \
    /opt/jev-graph/bin/pip install --quiet --no-cache-dir --disable-pip-version-check \
        --constraint /source/constraints.txt '/source[neo4j,postgresql,mysql,duckdb,trino,excel,rdf,parquet,tracing]'; \
    case "$ENCODER" in \
        true) HF_HUB_CACHE=/opt/jev-graph/hub /opt/jev-graph/bin/python -c \
                'from service_runtime import encoder, settings; encoder.Encoder(settings.EncoderSettings())'; \
            chmod -R a+rX /opt/jev-graph/hub ;; \
        false) ln -s /tmp /opt/jev-graph/hub ;; \
        *) echo "ENCODER must be true or false" >&2; exit 1 ;; \
    esac

FROM ${BASE}
# Otherwise onnxruntime reports its use to Microsoft.
ENV ORT_DISABLE_TELEMETRY=1
# A new named volume at /data takes this owner.
RUN install -d -o 10001 -g 10001 /data
COPY --from=build /opt/jev-graph /opt/jev-graph
# Every other cache is under HOME, so /tmp is all that must be writable.
ENV PATH=/opt/jev-graph/bin:$PATH HF_HUB_CACHE=/opt/jev-graph/hub HOME=/tmp
USER 10001:10001
WORKDIR /tmp
EXPOSE 50051 50052 9090
ENTRYPOINT ["jev-graph"]
CMD ["--help"]
