#!/bin/sh
# The same, but the mark comes last: whatever a crash cuts short is done again.
reconcile() {
  name=$1 state=$2
  if [ "$state" = exposed ]; then return; fi
  ensure ConfigMap "$name-route"
  ensure Secret "$name-certificate"
  kubectl-lite annotate "service/$name" state=exposed --overwrite
}
