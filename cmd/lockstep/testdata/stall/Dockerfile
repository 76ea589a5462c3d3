FROM golang AS builder
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -o /out/manager ./cmd/manager

FROM alpine
COPY --from=builder /out/manager /usr/bin/manager
COPY hack/start.sh /start.sh
ENTRYPOINT ["/start.sh"]
