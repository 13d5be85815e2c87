FROM python:3.11-slim AS build
RUN python -m venv /opt/svmd
COPY . /source
RUN --mount=type=cache,target=/root/.cache/pip /opt/svmd/bin/pip install /source

FROM python:3.11-slim
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --create-home svmd && install --directory --owner svmd --group svmd /data
COPY --from=build /opt/svmd /opt/svmd
ENV PATH=/opt/svmd/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    SVMD_DATABASE_URL=sqlite:////data/svmd.db
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["svmd", "serve", "--host", "0.0.0.0"]
