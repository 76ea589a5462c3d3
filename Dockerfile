# Lockstep with its library, and with every program that the library runs already compiled.
# Go stays in the image, because the toolchain is part of each build's fingerprint.
FROM golang:1.26

RUN useradd --create-home --uid 10001 lockstep && install -d -o lockstep /lockstep /results
USER 10001
ENV HOME=/home/lockstep GOPATH=/home/lockstep/go LOCKSTEP_CACHE=/home/lockstep/cache
WORKDIR /lockstep

COPY --chown=10001 . .
RUN make build && bin/lockstep build scenarios && go clean -cache

ENTRYPOINT ["/lockstep/bin/lockstep"]
CMD ["chaos", "scenarios", "--out=/results", "--resume"]
