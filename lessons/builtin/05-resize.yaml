name: resize
title: Why resizing ReplicaSets is no rollback
summary: Scale the old ReplicaSet up and the new one down, as deployment tools have tried, and lose to the controller.
minutes: 6
needsFixes: true
steps:
  - title: The tempting shortcut
    prepare:
      - apply:
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: web, annotations: {rollout.skiff/fixes: "off"}}
          spec:
            replicas: 4
            selector: {matchLabels: {app: web}}
            template:
              metadata: {labels: {app: web}}
              spec: {containers: [{name: app, image: "app:1"}]}
      - {ship: deployment/web, container: app, image: "app:2"}
    remember:
      - {as: old, in: replicasets, match: {spec: {replicas: 0}}, field: metadata.name}
      - {as: new, in: replicasets, match: {spec: {replicas: 4}}, field: metadata.name}
    text: |
      `web` has moved to `app:2`, and you want `app:1` back. The old ReplicaSet is right there, at 0 replicas. Why not
      scale it up?

      For now, this Deployment behaves exactly as it would on Kubernetes.
    do:
      - {scale: "replicaset/${old}", replicas: 4}
    goals:
      - &reverted
        says: The old ReplicaSet was scaled up, and is at 0 again
        in: writes
        match: {name: "${old}", previous: {spec: {replicas: ">= 1"}}, object: {spec: {replicas: 0}}}
    hints:
      - The timeline, or `kubectl-lite why deployment/web -n ${namespace}`, shows who wrote after you.
    question: The command reported success. What happened?
    choices:
      - {text: The API server ignored it, why: "Your write is in the timeline. So is the one after it."}
      - {text: The deployment controller undid it, right: true, why: "Within milliseconds, and without a word to you."}

  - title: Win, for a moment
    text: |
      Perhaps you only need to be quicker. Take away the competition: pause the controller, and resize both
      ReplicaSets.
    do:
      - pause: deployment
      - {scale: "replicaset/${old}", replicas: 4}
      - {scale: "replicaset/${new}", replicas: 0}
    goals:
      - {says: 4 pods run `app:1`, in: pods, match: {spec: {containers: [{image: "app:1"}]}}, count: 4}
      - {says: None runs `app:2`, in: pods, match: {spec: {containers: [{image: "app:2"}]}}, count: 0}
    hints:
      - "`kubectl get deployment/web -n ${namespace} -o wide` shows the image that the Deployment asks for."
    question: It looks like a rollback. What does the Deployment's template say?
    choices:
      - {text: "`app:1`", why: "Nothing flows upwards from a ReplicaSet into the template."}
      - {text: "`app:2`", right: true, why: "You changed the outcome and left the wish as it was."}

  - title: The controller returns
    text: To the controller, this is simply a rollout to `app:2` that has not begun. Resume it.
    do:
      - resume: deployment
    goals:
      - {says: 4 pods run `app:2` again, in: pods, match: {spec: {containers: [{image: "app:2"}]}}, count: 4}
      - {says: None runs `app:1`, in: pods, match: {spec: {containers: [{image: "app:1"}]}}, count: 0}
    hints:
      - Step it instead, to watch your work being taken apart.
    then: The version that you fled from has been rolled out a second time.

  - title: At least be told
    text: |
      The controller is right to do this. The fault is the silence. Turn skiff's fixes on for this Deployment, and try
      the shortcut again.
    do:
      - {annotate: deployment/web, with: {rollout.skiff/fixes: null}}
      - {scale: "replicaset/${old}", replicas: 4}
    goals:
      - {says: The fixes are on, in: deployment/web, match: {metadata: {annotations: {rollout.skiff/fixes: null}}}}
      - *reverted
    hints:
      - Look for a line that begins with Warning.
    then: It is still undone, but now the reply warns you, and names the Deployment.

  - title: Change the wish
    text: A rollback copies the old template into the Deployment. Then the controller does the resizing, on your side.
    do:
      - {undo: deployment/web, via: subresource}
    goals:
      - {says: The old ReplicaSet has 4 ready pods, in: "replicaset/${old}", match: {status: {readyReplicas: 4}}}
      - says: The template says `app:1`
        in: deployment/web
        match: {spec: {template: {spec: {containers: [{image: "app:1"}]}}}}
    hints:
      - "`kubectl rollout undo` does the same from the client."
    then: The same two ReplicaSets changed size, within the rollout's bounds, and this time it lasts.

takeaway: |
  Each field has one owner. The size of a Deployment's ReplicaSets belongs to its controller, which works it out
  afresh from the Deployment on every pass.

  To change an outcome, change the wish that it comes from.
