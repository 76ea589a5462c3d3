apiVersion: lockstep/v1
kind: Controller
name: kueue-shipped
description: Kueue in its own Deployment, with its default configuration and certificates.
source: {module: sigs.k8s.io/kueue, version: v0.17.8, ldflags: ["-X sigs.k8s.io/kueue/pkg/version.GitVersion=${VERSION}", "-X sigs.k8s.io/kueue/pkg/version.GitCommit=unknown"]}
kustomize: config/default
images: {"*/kueue": ./cmd/kueue}
