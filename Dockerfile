# Untried: this image has never been built. See docs/deployment.md.
FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap git \
    && rm -rf /var/lib/apt/lists/* \
    && pip install --no-cache-dir uv \
    && useradd --system --home-dir /var/lib/opc opc \
    && install -d -o opc -m 700 /var/lib/opc

WORKDIR /opt/opc
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --no-cache --compile-bytecode --no-install-project
COPY . .
RUN uv sync --locked --no-dev --no-cache --compile-bytecode --no-editable

USER opc
ENV PATH=/opt/opc/.venv/bin:$PATH OPC_HOME=/var/lib/opc
VOLUME /var/lib/opc
EXPOSE 8000
CMD ["opc", "serve", "--host", "0.0.0.0"]
