{apiVersion: market.example/v1, kind: Stall, metadata: {name: fruit}, spec: {goods: apples}}
