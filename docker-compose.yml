# PostgreSQL, the backend, a simulated cell and a trainer. See docs/deployment.md.

x-pegwise: &pegwise
  build: .
  init: true
  restart: unless-stopped

x-worker: &worker
  <<: *pegwise
  depends_on:
    backend:
      condition: service_healthy
  healthcheck:
    # A worker touches this file every second while it is connected.
    test: ["CMD-SHELL", 'find "$$PEGWISE_WORKER_DATA/connected" -newermt "-20 seconds" | grep -q .']
    interval: 10s
    start_period: 60s

services:
  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: pegwise
      POSTGRES_PASSWORD: ${PEGWISE_DATABASE_PASSWORD:?Put a password in .env, as docs/deployment.md shows}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "pegwise"]
      interval: 3s
      retries: 40

  backend:
    <<: *pegwise
    hostname: backend # which the join codes of the two workers name
    command: serve --host 0.0.0.0 --name ${PEGWISE_NAME:-localhost} --tls --no-workers --join-codes /join
    environment:
      PEGWISE_DATABASE: postgresql://pegwise@postgres/pegwise
      PGPASSWORD: ${PEGWISE_DATABASE_PASSWORD:?Put a password in .env, as docs/deployment.md shows}
      TZ: ${TZ:-UTC}
    ports:
      - ${PEGWISE_LISTEN:-127.0.0.1}:8000:8000
    volumes:
      - backend:/data
      - backups:/backups
      - cell-code:/join/sim-cell
      - trainer-code:/join/compute
    depends_on:
      postgres:
        condition: service_healthy
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - >-
          import os, ssl, urllib.request as web;
          trusted = ssl.create_default_context(cafile=os.environ["PEGWISE_DATA"] + "/tls/cert.pem");
          web.urlopen("https://localhost:8000/api/health", context=trusted, timeout=5)
      interval: 5s
      start_period: 60s

  cell:
    <<: *worker
    hostname: cell
    command: worker --code-file /join/sim-cell/join-code
    volumes:
      - cell:/data
      - cell-code:/join/sim-cell:ro

  trainer:
    <<: *worker
    hostname: trainer
    command: worker --code-file /join/compute/join-code
    volumes:
      - trainer:/data
      - trainer-code:/join/compute:ro

volumes:
  database:
  backend:
  backups:
  cell:
  cell-code:
  trainer:
  trainer-code:
