# The public room. UNTESTED: no container engine was at hand when this was written.
# From the top of the checkout:  docker build -f scripts/Dockerfile -t git-seance .
# docs/deployment.md says how to run it.

FROM rust:1-trixie AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release --bin git-seance

FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1031 --create-home medium
COPY --from=build /source/target/release/git-seance /usr/local/bin/
USER 1031
WORKDIR /home/medium
ENV XDG_CACHE_HOME=/tmp
EXPOSE 1031
# tini reaps the helpers of a clone that was cut off.
ENTRYPOINT ["tini", "--", "git-seance", "serve", "--public", "--bind", "0.0.0.0"]
