mode: default
cpu: 100m
secret: password
