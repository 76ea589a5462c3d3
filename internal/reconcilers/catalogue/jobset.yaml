apiVersion: lockstep/v1
kind: Controller
name: jobset
description: Groups of Jobs, as released.
source: {module: sigs.k8s.io/jobset, version: v0.11.1}
kustomize: config/default
images: {"*/jobset": .}
