# Build it from the project's top folder. With HAProxy in the same image, the sidecar can check each config.
FROM rust:1.95-trixie AS build
COPY . /source
RUN cargo install --locked --path /source/cli --root /built

FROM haproxy:3.2-trixie
COPY --from=build /built/bin/liveconf /usr/local/bin/
