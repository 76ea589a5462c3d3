apiVersion: lockstep/v1
kind: Controller
name: sloppy
source: {dir: .}
