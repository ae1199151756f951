name: undo-then-apply
title: Undo, and then apply
summary: Three everyday commands leave a container running that is in no manifest. Find out why, then see it cured.
minutes: 8
needsFixes: true
steps:
  - title: Replace a container
    prepare:
      - apply:
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: stock, annotations: {rollout.skiff/fixes: "off"}}
          spec:
            replicas: 2
            selector: {matchLabels: {app: stock}}
            template:
              metadata: {labels: {app: stock}}
              spec: {containers: [{name: foo, image: "foo:1"}]}
    text: |
      The Deployment `stock` behaves exactly as it would on Kubernetes. It was applied from a manifest with one
      container, `foo`. Apply the next release, which has `bar` in its place.
    do:
      - &stock-release
        apply:
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: stock, annotations: {rollout.skiff/fixes: "off"}}
          spec:
            replicas: 2
            selector: {matchLabels: {app: stock}}
            template:
              metadata: {labels: {app: stock}}
              spec: {containers: [{name: bar, image: "bar:1"}]}
    goals:
      - {says: The template has `bar`, in: deployment/stock, match: &bar {spec: {template: {spec: {containers: [{name: bar}]}}}}}
      - {says: "`foo` is gone", in: deployment/stock, match: &foo {spec: {template: {spec: {containers: [{name: foo}]}}}}, count: 0}
    hints:
      - "`kubectl get deployment/stock -n ${namespace} -o yaml --show-managed-fields` shows what apply remembers."
    question: The manifest never said to delete `foo`. Why did it go?
    choices:
      - {text: Apply remembered having added it, right: true, why: "It removes what it set before and no longer sets."}
      - {text: Apply replaces the whole object, why: "It merges, so that what other tools added survives."}

  - title: Undo
    text: The release misbehaves, so you roll it back.
    do:
      - {undo: deployment/stock, via: client}
    goals:
      - {says: "`foo` is back", in: deployment/stock, match: *foo}
      - {says: "`bar` is gone", in: deployment/stock, match: *bar, count: 0}
    hints:
      - An undo is a patch of the template. It is no apply.
    then: The template went back. Apply's record of what it owns did not.

  - title: Apply again
    text: The trouble turns out to lie elsewhere, and your pipeline applies the very same manifest again.
    do:
      - *stock-release
    goals:
      - {says: Pods run both `foo` and `bar`, in: pods, match: {spec: {containers: [{name: foo}, {name: bar}]}}}
    hints:
      - Ask who, as far as apply can tell, added `foo`.
    question: No manifest ever had both. Why did `foo` stay this time?
    choices:
      - {text: The old pods have not stopped yet, why: "It is in the template of a new, third revision."}
      - {text: Apply takes it for someone else's, right: true, why: "The undo added it, so apply spares it as it would a sidecar."}

  - title: The same history, with the fix
    prepare:
      - apply:
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: cured}
          spec:
            replicas: 2
            selector: {matchLabels: {app: cured}}
            template:
              metadata: {labels: {app: cured}}
              spec: {containers: [{name: foo, image: "foo:1"}]}
      - &cured-release
        apply:
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: cured}
          spec:
            replicas: 2
            selector: {matchLabels: {app: cured}}
            template:
              metadata: {labels: {app: cured}}
              spec: {containers: [{name: bar, image: "bar:1"}]}
    text: |
      skiff keeps apply's record with each revision, and puts it back together with the template. The Deployment
      `cured` has that fix, and has just had the same two applies: `foo`, then `bar`. Undo it in the same way.
    do:
      - {undo: deployment/cured, via: client}
    goals:
      - {says: "`foo` is back", in: deployment/cured, match: *foo}
    hints:
      - The fix is in the API server, so stock `kubectl rollout undo` gets it too.
    then: Apply now remembers `foo` as its own. The warning says the other half of the truth, that the manifest still asks for `bar`.

  - title: Apply again
    text: Apply the release once more.
    do:
      - *cured-release
    goals:
      - {says: The template has `bar`, in: deployment/cured, match: *bar}
      - {says: "`foo` is gone", in: deployment/cured, match: *foo, count: 0}
    hints:
      - Compare the two Deployments' current revisions.
    then: The same commands, and this time the cluster matches the manifest.

takeaway: |
  Apply works from three things: the manifest, the live object, and its record of what it set. On Kubernetes an undo
  rewinds the object and not the record.

  There, roll back by reverting the manifest and applying it. After an emergency undo, run `kubectl diff` and check
  the result.
