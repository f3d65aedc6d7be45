# Put the variables in web/.env, then: docker compose -f web/docker-compose.yml up --build
# See docs/server.md.
name: athena-r1

services:
  athena-r1-server:
    build:
      context: ..
      dockerfile: web/Dockerfile
    environment:
      ATHENA_API_KEY: ${ATHENA_API_KEY:?set it in web/.env, to the output of openssl rand -hex 24}
      ATHENA_DATABASE: postgresql://athena@postgres/athena
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?set it in web/.env, to a random word}
      # Passed on if set. With none of them, the server quotes openFDA's labels.
      VLLM_URL:
      ATHENA_BASE_URL:
      ATHENA_MODEL_PATH:
      ATHENA_MODEL_KEY:
      ATHENA_LABELS:
      ATHENA_MAX_AGENT_LEVEL:
      ATHENA_ALLOWED_ORIGINS:
      ATHENA_MAX_RUNS:
      ATHENA_WORKERS:
      ATHENA_RETENTION_DAYS:
      FDA_API_KEY:
      HF_TOKEN:
    ports: ["127.0.0.1:9000:9000"]
    volumes: ["athena:/data"]
    networks: [default, database]
    depends_on:
      postgres: {condition: service_healthy}
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 45s # to pause the runs
    restart: unless-stopped

  postgres:
    image: postgres:17.6-bookworm
    environment:
      POSTGRES_USER: athena
      POSTGRES_PASSWORD: *password
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      # Over TCP, which stays closed until the first start has made the database.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=athena]
      interval: 5s
      retries: 20
    restart: unless-stopped

  open-webui:
    image: ghcr.io/open-webui/open-webui:v0.9.6
    environment:
      OPENAI_API_BASE_URL: http://athena-r1-server:9000/v1
      OPENAI_API_KEY: ${OPEN_WEBUI_KEY:-${ATHENA_API_KEY}}
      CORS_ALLOW_ORIGIN: http://127.0.0.1:3000;http://localhost:3000
      OFFLINE_MODE: "true"
      ENABLE_OLLAMA_API: "false"
      ENABLE_COMMUNITY_SHARING: "false"
      ENABLE_EVALUATION_ARENA_MODELS: "false"
    ports: ["127.0.0.1:3000:8080"]
    volumes: ["open-webui:/app/backend/data"]
    depends_on:
      athena-r1-server: {condition: service_healthy}
    restart: unless-stopped

  vllm:
    profiles: [gpu]
    image: vllm/vllm-openai:v0.29.0
    entrypoint: [vllm, serve]
    command:
      - ${ATHENA_MODEL_PATH:-mims-harvard/ATHENA-R1-Qwen3-8B}
      - --gpu-memory-utilization=${GPU_MEM:-0.80}
    environment:
      VLLM_NO_USAGE_STATS: "1"
      HF_HOME: /models
      HF_TOKEN:
    volumes: ["models:/models"]
    shm_size: 8gb
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}
    restart: unless-stopped

networks:
  database: {internal: true}

volumes:
  athena:
  models:
  open-webui:
  postgres:
