name: admission-loop
title: The admission hot loop
summary: A webhook alters a ReplicaSet, and the controller no longer knows its own work. Watch it run away, then cured.
minutes: 8
needsFixes: true
steps:
  - title: A helpful webhook
    prepare:
      - &webhook
        webhook: replicasets
        times: 20
        jsonPatch: [{op: add, path: /spec/template/spec/containers/-, value: {name: proxy, image: "proxy:1"}}]
      - pause: deployment
    text: |
      A **mutating admission webhook** may edit an object on its way into the store. This lesson is serving a real one,
      which adds a `proxy` container to each new ReplicaSet in this namespace.

      Create a Deployment that behaves exactly as it would on Kubernetes, and give its paused controller one turn.
    do:
      - apply:
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: web, annotations: {rollout.skiff/fixes: "off"}}
          spec:
            replicas: 1
            selector: {matchLabels: {app: web}}
            template:
              metadata: {labels: {app: web}}
              spec: {containers: [{name: app, image: "app:1"}]}
      - step: deployment
    goals:
      - {says: A ReplicaSet has the extra container, in: replicasets, match: &altered {spec: {template: {spec: {containers: [{name: proxy}]}}}}}
    hints:
      - The controller finds its current ReplicaSet by looking for one whose template equals the Deployment's.
    question: What will the controller conclude on its next turn?
    choices:
      - {text: No ReplicaSet runs this template, right: true, why: "The only one has a container too many, so it must be an old revision."}
      - {text: Its own ReplicaSet is the current one, why: "It has no memory of making that ReplicaSet. It only compares templates."}

  - title: And again, and again
    text: |
      So it creates the ReplicaSet that it thinks is missing. The name is taken, which it puts down to a hash collision:
      it raises `collisionCount` to get another name, and tries again. Keep stepping.
    do:
      - step: deployment
      - step: deployment
    goals:
      - {says: There are 3 ReplicaSets, in: replicasets, count: ">= 3"}
    hints:
      - Each new ReplicaSet takes a turn or two. Run it again.
    then: Every step is reasonable, and each one causes the next.

  - title: Let it run
    text: |
      Resume the controller. This webhook gives up after 20 ReplicaSets. A real one does not, and the loop goes on until
      a quota or the store stops it.
    do:
      - resume: deployment
    goals:
      - {says: 10 more ReplicaSets were created, in: writes, match: {resource: replicasets, type: ADDED}, count: ">= 10"}
    hints:
      - If you stepped all the way to the webhook's limit, reset the lesson.
    question: Why did it stop?
    choices:
      - {text: The controller noticed the loop, why: "It cannot. Each pass starts from nothing but the stored objects."}
      - {text: One ReplicaSet got through unaltered, right: true, why: "At last a template was equal."}

  - title: Remember where it came from
    prepare:
      - delete: deployment/web
      - *webhook
    text: |
      skiff's controller stamps each ReplicaSet with a digest of the template that it was **made from**, and knows it by
      that, whatever admission does to it.

      The mess has been cleared away, and the webhook is at work again. Create the Deployment with the fixes on, and the
      controller running freely.
    do:
      - apply:
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: web}
          spec:
            replicas: 1
            selector: {matchLabels: {app: web}}
            template:
              metadata: {labels: {app: web}}
              spec: {containers: [{name: app, image: "app:1"}]}
    goals:
      - {says: The ReplicaSet has the extra container, in: replicasets, match: *altered}
      - {says: There is only one, in: replicasets, count: 1}
      - {says: The rollout is complete, in: deployment/web, match: {status: {conditions: [{reason: NewReplicaSetAvailable}]}}}
    hints:
      - The digest is the ReplicaSet's annotation `rollout.skiff/source-digest`.
    then: The webhook had its way, and the controller is at rest.

takeaway: |
  A controller must be able to recognise its own work, and what it reads back need not be what it wrote.

  On Kubernetes, have webhooks alter **pods**, never the templates of ReplicaSets.
