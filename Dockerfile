FROM golang:1.26 AS build
ARG VERSION=v0.0.0-dev
WORKDIR /src
COPY . .
RUN release/build "$VERSION" "linux/$(go env GOARCH)" && mkdir -p /out/state /out/root/tmp && chmod 1777 /out/root/tmp \
  && tar -xzf dist/*.tar.gz -C /out --strip-components 1

FROM scratch
COPY --from=build /out/root/ /
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/millrace /usr/local/bin/
COPY --from=build --chown=65532:65532 /out/state /var/lib/millrace
USER 65532:65532
WORKDIR /var/lib/millrace
VOLUME /var/lib/millrace
# Listening beyond loopback takes MILLRACE_PASSWORD.
ENV MILLRACE_LISTEN=0.0.0.0:7432 MILLRACE_HTTP=0.0.0.0:7480
EXPOSE 7432 7480
ENTRYPOINT ["/usr/local/bin/millrace"]
CMD ["serve", "--data", "/var/lib/millrace/data"]
