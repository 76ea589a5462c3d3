apiVersion: lockstep/v1
kind: Controller
name: shop
source: {dir: .}
namespace: shop
helm: {chart: chart, values: {mode: quiet}}
images: {"*/manager": ./cmd/manager, shop-cloud: ./cmd/cloud}
