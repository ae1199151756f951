#!/bin/sh
# Gives a Service its route and its certificate.
reconcile() {
  name=$1 state=$2
  if [ "$state" = exposed ]; then return; fi
  ensure ConfigMap "$name-route"
  kubectl-lite annotate "service/$name" state=exposed --overwrite
  ensure Secret "$name-certificate"
}
