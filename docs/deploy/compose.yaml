# Needs a .env beside it: see ../operations.md.
name: queue-control

x-part: &part
  image: queue-control
  pull_policy: never
  env_file: .env
  environment:
    DATABASE_URL: postgres://queues:${POSTGRES_PASSWORD:?}@postgres:5432/queues
    REDIS_URL: redis://redis:6379/0
    QC_SECRET_KEY: ${QC_SECRET_KEY:?}
    QC_ENCRYPTION_KEYS: ${QC_ENCRYPTION_KEYS:?}
    QC_STORAGE_DIR: /storage
  volumes:
    - storage:/storage
  init: true
  restart: unless-stopped
  # QC_SHUTDOWN_GRACE, and time to record the last outcomes.
  stop_grace_period: 30s
  depends_on:
    setup:
      condition: service_completed_successfully
    redis:
      condition: service_started

services:
  setup:
    <<: *part
    build:
      context: ../..
      dockerfile: docs/deploy/Dockerfile
    command: [setup]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  web:
    <<: *part
    command: [web, --host, 0.0.0.0]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]

  worker:
    <<: *part
    command: [worker]

  upkeep:
    <<: *part
    command: [upkeep]

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: queues
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - database:/var/lib/postgresql/data
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=queues]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    command: [redis-server, --save, ""]
    restart: unless-stopped

volumes:
  database:
  storage:
