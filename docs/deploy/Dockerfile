# From the top of a clone: docker build -f docs/deploy/Dockerfile -t queue-control .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml requirements.lock README.md ./
COPY config config
COPY queues queues
COPY batches batches
COPY templates templates
COPY static static
RUN python -m venv /opt/queue-control \
    && /opt/queue-control/bin/pip install --no-cache-dir --constraint requirements.lock .

FROM python:3.11-slim
RUN useradd --system --uid 10001 queue-control \
    && install -d -o queue-control -m 700 /data /storage
COPY --from=build /opt/queue-control /opt/queue-control
ENV PATH=/opt/queue-control/bin:$PATH QC_DATA_DIR=/data
USER queue-control
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["queue-control"]
CMD ["serve", "--host", "0.0.0.0"]
