# From the repository's root: docker build -f web/Dockerfile -t athena-r1 .
FROM python:3.11.13-slim-bookworm AS base

FROM base AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/athena \
    && /opt/athena/bin/pip install --no-cache-dir --constraint constraints.txt ".[web,postgres]"

FROM base
RUN useradd --uid 10001 --create-home --home-dir /data athena
COPY --from=build /opt/athena /opt/athena
ENV PATH=/opt/athena/bin:$PATH ATHENA_HOME=/data/athena-r1 PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 9000
HEALTHCHECK --start-period=60s --timeout=10s \
    CMD ["python", "-c", "import httpx, sys; sys.exit(httpx.get('http://127.0.0.1:9000/health', trust_env=False).json().get('status') != 'ok')"]
ENTRYPOINT ["athena-r1"]
# This bind is refused without ATHENA_API_KEY.
CMD ["serve", "--host", "0.0.0.0", "--port", "9000"]
