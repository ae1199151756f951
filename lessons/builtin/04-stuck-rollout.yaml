name: stuck-rollout
title: A stuck rollout
summary: Ship a broken version, see what Kubernetes does not do about it, and find out where undo really lands.
minutes: 9
needsFixes: true
steps:
  - title: Ship a typo
    prepare:
      - apply:
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: web}
          spec:
            replicas: 4
            selector: {matchLabels: {app: web}}
            template:
              metadata: {labels: {app: web}}
              spec: {containers: [{name: app, image: "app:1"}]}
    text: "`web` is healthy on `app:1`. Ship an image that cannot be pulled."
    do:
      - {ship: deployment/web, container: app, image: "app:2-image-pull"}
    goals:
      - says: A new pod cannot pull its image
        in: pods
        match: {status: {containerStatuses: [{state: {waiting: {reason: "~Pull"}}}]}}
    hints:
      - On the simulated node, a tag that ends in `-image-pull` is never pulled.
    question: Is the service down?
    choices:
      - {text: "Yes", why: "Count the ready pods of revision 1."}
      - {text: "No, but one pod fewer serves", right: true, why: "The floor is 3, so the rollout stopped with 3 old pods serving."}

  - title: Miss the deadline
    text: A rollout that makes no progress for `progressDeadlineSeconds`, 10 minutes by default, has failed. Go there.
    do:
      - advance: 11m
    goals:
      - says: The Deployment reports ProgressDeadlineExceeded
        in: deployment/web
        match: {status: {conditions: [{reason: ProgressDeadlineExceeded}]}}
    hints:
      - Compare the ReplicaSets before and after.
    question: What did the controller do about the failure?
    choices:
      - {text: It rolled back, why: "Many expect so. The broken pods are still there."}
      - {text: It set a condition, right: true, why: "And nothing else. It will stay like this until someone acts."}

  - title: A hasty fix
    text: You correct the tag and ship again. This image can be pulled, but it crashes.
    do:
      - {ship: deployment/web, container: app, image: "app:3-crash-loop"}
    goals:
      - {says: Revision 3 has pods, in: pods, match: {spec: {containers: [{image: "app:3-crash-loop"}]}}}
    hints:
      - A tag that ends in `-crash-loop` starts, and crashes.
    then: The broken pods of revision 2 made way. The 3 good ones of revision 1 still carry the service.

  - title: Undo
    text: Enough. Do what every runbook says.
    do:
      - {undo: deployment/web, via: client}
    goals:
      - says: The template is an earlier one
        in: deployment/web
        match: {spec: {template: {spec: {containers: [{image: "app:2-image-pull"}]}}}}
    hints:
      - "`kubectl-lite rollout history deployment/web -n ${namespace}` lists the revisions."
    question: You are back on the typo. Where would a second undo take you?
    choices:
      - {text: To the version that crashes, right: true, why: "Undo means previous, not working. It flips between the two for ever."}
      - {text: "To `app:1`", why: "The undo gave the typo the highest number, so the one before it is now the crash."}

  - title: Go back to what worked
    text: |
      That is how Kubernetes behaves. skiff also marks each revision that once rolled out completely, so you can ask
      for the last one that did.
    do:
      - {undo: deployment/web, via: subresource, lastHealthy: true}
    goals:
      - &recovered
        says: All 4 pods are available on `app:1`
        in: deployment/web
        match:
          spec: {template: {spec: {containers: [{image: "app:1"}]}}}
          status: {replicas: 4, updatedReplicas: 4, availableReplicas: 4}
    hints:
      - On Kubernetes you would have to remember the number, and pass `--to-revision=1`.
    then: The first ReplicaSet was used again, under a new revision number. Its 3 pods never stopped.

  - title: Have it done for you
    text: |
      With one annotation, skiff does the same by itself when the deadline passes. Set it, ship a version that never
      becomes ready, and walk away.
    do:
      - {annotate: deployment/web, with: {rollout.skiff/auto-rollback: "true"}}
      - {ship: deployment/web, container: app, image: "app:4-never-ready"}
      - advance: 11m
    goals:
      - says: The controller put `app:1` back
        in: writes
        match:
          user: "~deployment"
          resource: deployments
          previous: {spec: {template: {spec: {containers: [{image: "app:4-never-ready"}]}}}}
          object: {spec: {template: {spec: {containers: [{image: "app:1"}]}}}}
      - *recovered
    hints:
      - Nothing happens until the progress deadline has passed.
    then: It does this once for each failed rollout, and leaves an event that says why.

takeaway: |
  The availability floor keeps a bad version from taking the service down, but on Kubernetes nothing takes the bad
  version away. Alert on **ProgressDeadlineExceeded**.

  Plain undo goes to the previous revision, whether or not that ever worked.
