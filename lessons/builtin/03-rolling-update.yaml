name: rolling-update
title: A rolling update
summary: Walk a new version in, pod by pod, between a ceiling on pods and a floor on availability.
minutes: 7
steps:
  - title: Ship a new version
    prepare:
      - apply:
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: web}
          spec:
            replicas: 4
            strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}}
            selector: {matchLabels: {app: web}}
            template:
              metadata: {labels: {app: web}}
              spec: {containers: [{name: app, image: "app:1"}]}
      - pause: deployment
    text: |
      `web` runs 4 pods of `app:1`. Its strategy allows one pod too many (`maxSurge: 1`) and one too few
      (`maxUnavailable: 1`). The deployment controller is paused, so you set the pace.

      Change the image. Any change to the pod template starts a rollout.
    do:
      - {ship: deployment/web, container: app, image: "app:2"}
    goals:
      - says: The template says `app:2`
        in: deployment/web
        match: {spec: {template: {spec: {containers: [{image: "app:2"}]}}}}
    hints:
      - The ceiling is replicas plus maxSurge. The floor is replicas minus maxUnavailable.
    question: Which bounds must the controller keep?
    choices:
      - {text: "At most 8 pods, at least 4 available", why: "That would be maxSurge 100% with maxUnavailable 0."}
      - {text: Always exactly 4 pods, why: "Then it could neither add a new pod first nor remove an old one first."}
      - {text: "At most 5 pods, at least 3 available", right: true, why: "Those are the two lines on the chart."}

  - title: Surge
    text: |
      Pods are never edited. The controller makes a second ReplicaSet for the new template, and moves replicas from
      one to the other. Give it a turn, and read its reason.
    do:
      - step: deployment
    goals:
      - {says: A pod of `app:2` exists, in: pods, match: {spec: {containers: [{image: "app:2"}]}}}
    hints:
      - Run it again if the turn went to another Deployment.
    then: There was room for just one more pod below the ceiling, so the new ReplicaSet got one.

  - title: Trade old for new
    text: |
      From here each turn does whichever is allowed: grow the new ReplicaSet up to the ceiling, or shrink the old one
      down to the floor. Keep stepping until the old one is empty.
    do:
      - step: deployment
    goals:
      - {says: No pod of `app:1` is left, in: pods, match: {spec: {containers: [{image: "app:1"}]}}, count: 0}
    hints:
      - It takes several turns. Each reason gives the arithmetic behind it.
    question: The old ReplicaSet is still there, with 0 replicas. Why?
    choices:
      - {text: The garbage collector is slow, why: "It is kept on purpose, up to revisionHistoryLimit of them."}
      - {text: It records revision 1, right: true, why: "Its template is what a rollback copies back."}

  - title: Readiness sets the pace
    prepare:
      - resume: deployment
    text: |
      Real pods take time to start, and only **available** pods count towards the floor. Ship a version whose pods
      need two minutes, and this time allow none to be unavailable.
    do:
      - patch: deployment/web
        with:
          spec:
            strategy: {rollingUpdate: {maxUnavailable: 0}}
            template:
              metadata: {annotations: {sim.skiff/ready-after: 2m}}
              spec: {containers: [{name: app, image: "app:3"}]}
    goals:
      - {says: A pod of `app:3` exists, in: pods, match: {spec: {containers: [{image: "app:3"}]}}}
    hints:
      - The ceiling leaves room for one new pod, and no old one may go until that is ready.
    question: The controller is running, yet it waits. How long does the whole rollout take, from its start?
    choices:
      - {text: Two minutes, why: "Only if all 4 could start together, which needs a surge of 4."}
      - {text: Eight minutes, right: true, why: "One pod at a time, 2 minutes each."}

  - title: Skip the wait
    text: skiff's clock can jump. Move it on, and see the staircase that the rollout leaves in the chart.
    do:
      - advance: 9m
    goals:
      - says: All 4 pods are updated and available
        in: deployment/web
        match: {status: {replicas: 4, updatedReplicas: 4, availableReplicas: 4}}
    hints:
      - Advance by 2 minutes at a time to see each stair.
    then: Availability never fell below 4. Drag the scrubber, or run `kubectl-lite why deployment/web`, to go through it again.

takeaway: |
  A rollout is two ReplicaSets and two inequalities. **maxSurge** buys speed with spare machines, and
  **maxUnavailable** buys it with lost capacity.

  Readiness is the only brake, so a rollout is as safe as its readiness probe is honest.
