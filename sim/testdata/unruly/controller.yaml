apiVersion: lockstep/v1
kind: Controller
name: unruly
source: {dir: .}
args: ["${HOST}:${HEALTH_PORT}"]
ready: http://${HOST}:${HEALTH_PORT}/
