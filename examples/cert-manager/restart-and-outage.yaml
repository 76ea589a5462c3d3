# yaml-language-server: $schema=../../scenarios/schema.json
apiVersion: lockstep/v1
kind: Scenario
name: cert-manager-restart-and-outage
description: >
  cert-manager, installed from its chart, must issue a certificate although its controller is restarted and
  its webhook refuses connections for a while.
tags: [cert-manager, webhook, restart]

controllers:
  - use: cert-manager

steps:
  - kill: cert-manager/controller
  - apply:
      - {apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: own}, spec: {selfSigned: {}}}
      - apiVersion: cert-manager.io/v1
        kind: Certificate
        metadata: {name: shop}
        spec: {secretName: shop-tls, dnsNames: [shop.example.com], issuerRef: {name: own}}
  - inject: {name: outage, webhook: webhook.cert-manager.io, do: refuse}
  - start: cert-manager/controller
  - await: {fault: outage, within: 2m}
  - keep: {object: certificate/shop, condition: Ready, count: 0, for: 10s}
  - heal: outage
  - name: issued
    await: {object: certificate/shop, condition: Ready, within: 2m}
  - restart: cert-manager
  - keep: {object: certificate/shop, condition: Ready, for: 2m}
