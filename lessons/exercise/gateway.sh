#!/bin/sh
# A controller: it lists and watches the Services labelled expose=true, and reconciles each one that it hears of.
set -e

# ensure KIND NAME: creates the object, or leaves it as it is.
ensure() {
  echo "{apiVersion: v1, kind: $1, metadata: {name: $2}}" | kubectl-lite apply -f -
}

. ./reconcile.sh

kubectl-lite get services -l expose=true --watch -o 'jsonpath={.metadata.name} {.metadata.annotations.state}{"\n"}' |
  while read -r name state; do
    reconcile "$name" "$state"
  done
