# scripts/secrets && docker compose up --detach --scale worker=2
# For a Dask cluster too, put SVMD_DASK_SCHEDULER=tcp://dask-scheduler:8786 in .env, and add --profile dask.

x-image: &image
  build: .
  init: true # reaps the training processes that a cancelled job leaves
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-node: &node
  <<: *image
  env_file: # any SVMD_* setting may go there
    - path: .env
      required: false
  depends_on:
    postgres:
      condition: service_healthy

x-database: &database
  SVMD_DATABASE_URL: postgresql://svmd@postgres:5432/svmd
  PGPASSWORD: ${POSTGRES_PASSWORD:?run scripts/secrets first} # outside the URL, it needs no escaping

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: svmd
      POSTGRES_DB: svmd
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run scripts/secrets first}
    volumes:
      - postgres:/var/lib/postgresql/data # every dataset, job and model
    healthcheck:
      # Over TCP, because the temporary server of the first start listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=svmd]
      interval: 2s
      timeout: 5s
      retries: 30

  api:
    <<: *node
    command: [svmd, serve, --host, 0.0.0.0, --port, "8000", --workers, "0"]
    environment:
      <<: *database
      SVMD_API_KEYS: ${SVMD_API_KEYS:?run scripts/secrets first}
    ports:
      - ${API_ADDRESS:-127.0.0.1:8000}:8000 # plain HTTP: put TLS in front before publishing it more widely
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/health/ready", timeout=4)
      interval: 10s
      timeout: 5s
      retries: 3
      start_period: 30s

  worker:
    <<: *node
    command: [svmd, worker]
    environment: *database
    cpus: ${WORKER_CPUS:-0} # 0 is no quota
    networks: [default, dask]

  # Whoever reaches Dask can run code on it. So it publishes no port, holds no secret and has its own network.
  dask-scheduler:
    <<: *image
    profiles: [dask]
    command: [dask, scheduler, --port, "8786", --no-dashboard]
    networks: [dask]

  dask-worker:
    <<: *image
    profiles: [dask]
    command: [dask, worker, "tcp://dask-scheduler:8786", --nthreads, "1", --no-dashboard]
    networks: [dask]
    depends_on: [dask-scheduler]

networks:
  dask:
    internal: true

volumes:
  postgres:
