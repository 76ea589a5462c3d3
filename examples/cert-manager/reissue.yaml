# yaml-language-server: $schema=../../scenarios/schema.json
apiVersion: lockstep/v1
kind: Scenario
name: cert-manager-reissue
description: A certificate from an authority of its own gets another name, and must be issued again.
tags: [cert-manager, life-cycle]

controllers:
  - use: cert-manager

steps:
  - apply:
      - {apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: own}, spec: {selfSigned: {}}}
      - apiVersion: cert-manager.io/v1
        kind: Certificate
        metadata: {name: root}
        spec: {isCA: true, commonName: root, secretName: root, privateKey: {algorithm: ECDSA}, issuerRef: {name: own}}
      - {apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: root}, spec: {ca: {secretName: root}}}
  - await: {object: issuer/root, condition: Ready, within: 1m}
  - apply:
      apiVersion: cert-manager.io/v1
      kind: Certificate
      metadata: {name: shop}
      spec: {secretName: shop-tls, dnsNames: [shop.example.com], privateKey: {algorithm: ECDSA}, issuerRef: {name: root}}
  - name: issued
    await: {object: certificate/shop, condition: Ready, match: {status: {revision: 1}}, within: 1m}
  - patch: {object: certificate/shop, merge: {spec: {dnsNames: [store.example.com]}}}
  - name: issued-again
    await: {object: certificate/shop, condition: Ready, match: {status: {revision: 2}}, within: 1m}
