#!/bin/sh
# What a user does: asks for a Service to be exposed, and waits for the controller to go quiet.
set -e

kubectl-lite apply -f - <<'END'
apiVersion: v1
kind: Service
metadata: {name: shop, labels: {expose: "true"}}
spec: {ports: [{port: 80}]}
END
kubectl-lite settle --user controller
