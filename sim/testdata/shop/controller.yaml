apiVersion: lockstep/v1
kind: Controller
name: shop
source: {dir: ., package: ./manager}
crds: [crd]
