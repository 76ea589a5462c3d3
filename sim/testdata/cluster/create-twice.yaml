apiVersion: lockstep/v1
kind: Scenario
name: create-twice
description: A create fails for an object that exists.
steps:
  - apply: &pod {apiVersion: v1, kind: Pod, metadata: {name: solo}, spec: {containers: [{name: main, image: solo}]}}
  - create: *pod
    rejected: AlreadyExists
