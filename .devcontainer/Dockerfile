# The course, installed, with the sandbox's library. docs/installing.md says how to run it.
FROM debian:bookworm-slim

# Debian's stable packages get only fixes, and an old pin would vanish from its archive.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates git libseccomp2 python3 python3-venv \
    && rm -rf /var/lib/apt/lists/*

COPY . /opt/nlpcourse
RUN PIP_NO_CACHE_DIR=1 python3 /opt/nlpcourse/course.py --help \
    && { python3 -m compileall -qq -j 0 /opt/nlpcourse || true; } \
    && useradd --create-home --uid 1000 teacher \
    && install -d -o teacher /work

ENV PATH=/opt/nlpcourse/.venv/bin:$PATH LANG=C.UTF-8
USER 1000
WORKDIR /work
CMD ["nlpcourse", "--help"]
