# Any glibc image with Python 3.11 to 3.14, venv and a shell. CEL has no musl wheel.
ARG BASE=python:3.13-slim

FROM ${BASE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src
COPY requirements/build.txt requirements/image.txt ./
RUN python3 -m venv /opt/tools \
 && python3 -m venv --without-pip /opt/ciwait \
 && /opt/tools/bin/pip install --require-hashes -r build.txt \
 && /opt/tools/bin/pip --python /opt/ciwait/bin/python install \
      --require-hashes --only-binary :all: --no-compile -r image.txt
# Never loaded: the models of AWS services that no login calls, and the asynchronous client.
RUN for packages in /opt/ciwait/lib/python*/site-packages; do \
      find "$packages/botocore/data" -mindepth 1 -maxdepth 1 -type d \
        ! -name sts ! -name 'sso*' ! -name signin -exec rm -r {} + \
      && rm -r "$packages/kubernetes/aio"; \
    done
COPY pyproject.toml README.md LICENSE entrypoint.py ./
COPY src src
# Unchecked bytecode stays valid whatever a registry or a copy does to file times.
# The typed models get none: ciwait reads plain JSON.
# -I keeps a job's PYTHONPATH and PYTHONHOME out of ciwait.
RUN /opt/tools/bin/pip wheel --no-deps --no-build-isolation --wheel-dir dist . \
 && /opt/tools/bin/pip --python /opt/ciwait/bin/python install --no-deps --no-compile dist/*.whl \
 && /opt/ciwait/bin/python -m compileall -q -j 0 --invalidation-mode unchecked-hash \
      -x '/kubernetes/client/(api|models)/' /opt/ciwait/lib \
 && sed -i '1c#!/opt/ciwait/bin/python -I' entrypoint.py /opt/ciwait/bin/ciwait \
 && chmod 755 entrypoint.py

FROM ${BASE}
LABEL org.opencontainers.image.title="ciwait" \
      org.opencontainers.image.description="Waits for Kubernetes resources in CI and says what broke" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /opt/ciwait /opt/ciwait
COPY --from=build /src/entrypoint.py /entrypoint.py
# The official images strip the standard library's bytecode, and a read-only root cannot cache it.
RUN python3 -m compileall -q -j 0 -x '/(tests?|idlelib|lib2to3|site-packages)/' \
      "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" \
 && ln -s /opt/ciwait/bin/ciwait /usr/local/bin/ciwait
ENV PATH=/opt/ciwait/bin:$PATH
# No USER: GitHub runs container actions as root, and elsewhere any user works.
# No shell in between: it would drop inputs with a hyphen in their name, and signals.
ENTRYPOINT ["/entrypoint.py"]
