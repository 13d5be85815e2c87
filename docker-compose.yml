services:
  svmd:
    build: .
    init: true # reaps the training processes that a cancelled job leaves
    restart: unless-stopped
    ports:
      - "127.0.0.1:8000:8000" # loopback only: anyone who reaches the port can train and delete
    volumes:
      - data:/data # the SQLite database: every job and model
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

volumes:
  data:
