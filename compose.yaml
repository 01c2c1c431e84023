# Put the secrets in .env, as docs/operations.md shows, and run: docker compose up --build --detach
name: fanline

x-fanline: &fanline
  build: .
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  # Requests in progress get 10 seconds, and then jobs get 5.
  stop_grace_period: 30s
  # Only these reach the containers. Add any other setting here.
  environment:
    FANLINE_DATABASE_URL: postgres://fanline:${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}@postgres/fanline
    FANLINE_REDIS_URL: redis://:${VALKEY_PASSWORD:?make one with openssl rand -hex 32}@valkey:6379
    FANLINE_SERVER_KEY: ${FANLINE_SERVER_KEY:?make one with openssl rand -hex 32}
    FANLINE_METRICS_KEY: ${FANLINE_METRICS_KEY:-}
  depends_on:
    postgres: { condition: service_healthy }
    valkey: { condition: service_started }

services:
  api:
    <<: *fanline
    command: [serve, --no-worker]
    ports: ["127.0.0.1:4100:4100"]

  worker:
    <<: *fanline
    command: [worker]
    healthcheck: { disable: true }

  postgres:
    image: postgres:18
    restart: unless-stopped
    user: postgres
    shm_size: 256mb
    environment:
      POSTGRES_USER: fanline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}
    volumes: [postgres:/var/lib/postgresql]
    healthcheck:
      # Over TCP, since the server that first sets up the database listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=fanline]
      interval: 2s
      start_period: 60s

  # Timelines are disposable, so nothing is saved, and those read least lately make room.
  valkey:
    image: valkey/valkey:9
    restart: unless-stopped
    user: valkey
    command:
      - valkey-server
      - --save
      - ""
      - --maxmemory
      - ${VALKEY_MEMORY:-1gb}
      - --maxmemory-policy
      - volatile-lru
      - --requirepass
      - ${VALKEY_PASSWORD:?make one with openssl rand -hex 32}

volumes:
  postgres:
