FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml requirements.lock README.md ./
COPY src src
RUN python -m venv /opt/laurels \
    && /opt/laurels/bin/pip install --no-cache-dir --constraint requirements.lock '.[cluster]'

FROM python:3.12-slim
RUN useradd --system --uid 8750 laurels && install -d -o laurels -m 700 /data /var/cache/laurels
COPY --from=build /opt/laurels /opt/laurels
ENV PATH=/opt/laurels/bin:$PATH \
    LAURELS_DATA=/data \
    LAURELS_HOST=0.0.0.0 \
    NUMBA_CACHE_DIR=/var/cache/laurels
USER laurels
# Compile the kernels now, not at each start. On another kind of processor they are compiled again.
RUN python -c "import pathlib, tempfile; from laurels.engine import Engine; \
folder = tempfile.TemporaryDirectory(); engine = Engine(pathlib.Path(folder.name)); engine.warm_up(); engine.close()"
VOLUME /data
EXPOSE 8750
HEALTHCHECK --interval=10s --start-period=5m \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8750/readyz', timeout=5)"]
ENTRYPOINT ["laurels"]
CMD ["serve"]
