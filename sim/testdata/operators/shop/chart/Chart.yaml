apiVersion: v2
name: shop
version: 1.0.0
appVersion: v1.0.0
