FROM debian:12-slim AS build
# The packages take the libraries' licences from /usr/share/doc, which the slim image leaves out.
RUN rm -f /etc/dpkg/dpkg.cfg.d/docker
WORKDIR /source
COPY scripts scripts
RUN scripts/install-packages build package
COPY . .
RUN scripts/package

FROM debian:12-slim
COPY --from=build /source/build/packages/*.deb /tmp/
RUN apt-get update && apt-get install -y --no-install-recommends /tmp/*.deb curl \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/*
USER cronwright
WORKDIR /var/lib/cronwright
VOLUME /var/lib/cronwright
EXPOSE 8418
ENTRYPOINT ["cronwright"]
CMD ["serve", "--listen", "0.0.0.0:8418"]
