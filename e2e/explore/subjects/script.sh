#!/usr/bin/env bash
# A controller in shell, with kubectl: it gives each App a ConfigMap, and exits at any error.
#
# The bug: the App is marked as done before its ConfigMap is made. The mend: mark it afterwards.
set -euo pipefail

if [[ $1 == workload ]]; then
  kubectl create -f - <<<'{"apiVersion": "example.com/v1", "kind": "App", "metadata": {"name": "web"}}'
  kubectl wait apps/web --for='jsonpath={.metadata.labels.done}=true' --timeout=30s
  exit
fi

while read -r name marked; do
  [[ -z $marked ]] || continue
  [[ ${2:-} == --mended ]] || kubectl label --overwrite "apps/$name" done=true
  kubectl apply --server-side -f - <<<$'apiVersion: v1\nkind: ConfigMap\n'"metadata: {name: $name}"
  [[ ${2:-} != --mended ]] || kubectl label --overwrite "apps/$name" done=true
done < <(kubectl get apps --watch -o 'jsonpath={.metadata.name} {.metadata.labels.done}{"\n"}')
