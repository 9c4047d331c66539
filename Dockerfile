FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/countermand && /opt/countermand/bin/pip install --no-cache-dir /source

FROM python:3.11-slim
COPY --from=build /opt/countermand /opt/countermand
RUN useradd --uid 10001 countermand && install -d -o countermand -m 700 /data
USER 10001
ENV PATH=/opt/countermand/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    COUNTERMAND_DATA=/data \
    COUNTERMAND_HOST=0.0.0.0 \
    COUNTERMAND_MONITOR_PORT=9400
EXPOSE 8400 8401
HEALTHCHECK --interval=10s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8400/readyz', timeout=5)"]
ENTRYPOINT ["countermand"]
CMD ["serve"]
