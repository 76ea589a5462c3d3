{apiVersion: market.example/v1, kind: Stall, metadata: {name: weekly}, spec: {goods: apples, restock: 7d}}
