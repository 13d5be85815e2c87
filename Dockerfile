FROM python:3.11-slim AS build
RUN python -m venv --without-pip /opt/svmd
COPY . /source
RUN --mount=type=cache,target=/root/.cache/pip python -m pip --python /opt/svmd/bin/python install "/source[all]"
# The libraries' own test suites and C++ headers are never loaded.
RUN cd /opt/svmd/lib/python3.11/site-packages \
    && find scipy sklearn matplotlib pyarrow -type d -name tests -prune -exec rm -r {} + \
    && rm -r pyarrow/include

FROM python:3.11-slim
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --create-home svmd && install --directory --owner svmd --group svmd /data
COPY --from=build /opt/svmd /opt/svmd
ENV PATH=/opt/svmd/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    SVMD_DATABASE_URL=sqlite:////data/svmd.db
USER 10001
WORKDIR /data
EXPOSE 8000
CMD ["svmd", "serve", "--host", "0.0.0.0"]
