# Untried: this file has never been run. See docs/deployment.md.
services:
  opc:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 90s
    env_file: .env
    environment:
      DATABASE_URL: postgres://opc:${POSTGRES_PASSWORD:?set it in .env}@database:5432/opc
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["home:/var/lib/opc"]
    depends_on:
      database: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: opc
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, opc]
      interval: 5s

volumes:
  home:
  database:
