FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml requirements.lock README.md ./
COPY src src
RUN python -m venv /opt/laurels \
    && /opt/laurels/bin/pip install --no-cache-dir --constraint requirements.lock '.[cluster]'
# Compile the kernels into the install, where they are read even if the file system is read-only.
RUN /opt/laurels/bin/python -c "import pathlib, tempfile; from laurels.dispatch import Service; \
folder = tempfile.TemporaryDirectory(); service = Service(pathlib.Path(folder.name)); service.warm_up(); service.close()"

FROM python:3.12-slim
RUN useradd --system --uid 8750 laurels && install -d -o laurels -m 700 /data
COPY --from=build /opt/laurels /opt/laurels
# Kernels that the image lacks, as on another kind of processor, are compiled once and kept in /data/cache.
ENV PATH=/opt/laurels/bin:$PATH \
    LAURELS_DATA=/data \
    LAURELS_HOST=0.0.0.0 \
    XDG_CACHE_HOME=/data/cache
USER laurels
# Python puts temporary files in the working folder if /tmp is read-only.
WORKDIR /data
VOLUME /data
EXPOSE 8750
HEALTHCHECK --interval=10s --start-period=5m \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8750/readyz', timeout=5)"]
ENTRYPOINT ["laurels"]
CMD ["serve"]
