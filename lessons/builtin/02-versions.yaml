name: versions
title: Versions, watches and conflicts
summary: How many writers share one object without locks, and how a watcher catches up on what it missed.
minutes: 8
steps:
  - title: Every write gets a version
    prepare:
      - apply:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: settings}
          data: {colour: blue, size: small}
      - apply:
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: web}
          spec:
            replicas: 2
            selector: {matchLabels: {app: web}}
            template:
              metadata: {labels: {app: web}}
              spec: {containers: [{name: app, image: "app:1"}]}
    remember:
      - {as: first, in: configmap/settings, field: metadata.resourceVersion}
    text: |
      You and a colleague have both just read the ConfigMap `settings`. Its **resourceVersion** is `${first}`.

      Play the colleague first: change the colour, and read the version again.
    do:
      - {patch: configmap/settings, with: {data: {colour: green}}}
      - {get: configmap/settings, field: metadata.resourceVersion}
    goals:
      - {says: The colour is green, in: configmap/settings, match: {data: {colour: green}}}
    hints:
      - The number at the right of each write in the timeline is its resourceVersion.
    then: The version rose. One counter serves the whole cluster, so it may have risen by more than one.

  - title: Write from a stale copy
    text: |
      Now be yourself. Your copy is still version `${first}`, in which the colour is blue. You change the size and
      send it all back, with the version that you read.
    do:
      - patch: configmap/settings
        with: {metadata: {resourceVersion: "${first}"}, data: {colour: blue, size: large}}
    hints:
      - "`kubectl get configmap/settings -n ${namespace} -o yaml` shows what is stored."
    question: Run it. What is stored afterwards?
    choices:
      - text: Blue and large
        why: That would silently undo your colleague's change, which is what the version prevents.
        rightIf:
          says: You wrote without the stale version, and undid your colleague's change. With it, you would have been refused.
          in: configmap/settings
          match: {data: {colour: blue, size: large}}
      - text: Green and large
        why: The server does not merge here. It cannot know that you did not mean blue.
        rightIf:
          says: You have gone on to mend it. The stale write itself was refused whole, with 409 Conflict.
          in: configmap/settings
          match: {data: {colour: green, size: large}}
      - {text: Green and small, right: true, why: "The write was refused whole, with 409 Conflict."}

  - title: Read again, and retry
    remember:
      - {as: latest, in: configmap/settings, field: metadata.resourceVersion}
    text: |
      The cure for a conflict is to read again, make your change to the fresh copy, and send that. The version is
      now `${latest}`.
    do:
      - patch: configmap/settings
        with: {metadata: {resourceVersion: "${latest}"}, data: {colour: green, size: large}}
    goals:
      - {says: Both changes are stored, in: configmap/settings, match: {data: {colour: green, size: large}}}
    hints:
      - If someone has written since, you will meet another conflict. Read the version again, and use that.
    then: Nobody held a lock, and nothing was lost. Controllers meet conflicts all day, and treat them just so.

  - title: Catch up with a watch
    text: |
      A version is also a place in the cluster's history. A **watch** that starts from one delivers everything that
      happened after it, in order. Suppose a controller lost its connection at version `${first}`, and now returns.
    do:
      - {watch: configmaps, from: "${first}"}
    hints:
      - Each line of the output is one event.
    question: The first three steps each attempted a write. How many events do those three make?
    choices:
      - {text: One, why: "A list would give only the latest state. A watch gives each change."}
      - {text: Two, right: true, why: "A refused write never happened, so it has no version and no event."}
      - {text: Three, why: "One of the three was refused."}

  - title: Has the controller seen it?
    prepare:
      - pause: deployment
    text: |
      resourceVersion moves with every write, status included. **generation** moves only when what is wanted
      changes, and the controller copies it to **observedGeneration** once it has acted.

      The deployment controller is now paused. Scale `web`, and compare the two.
    do:
      - {scale: deployment/web, replicas: 4}
      - {get: deployment/web, field: metadata.generation}
      - {get: deployment/web, field: status.observedGeneration}
    goals:
      - says: generation is ahead of observedGeneration
        in: deployment/web
        match: {metadata: {generation: ">= 2"}, status: {observedGeneration: 1}}
    hints:
      - Any number of replicas but 2 will do.
    question: The status says that every replica is available. Can a deploy script trust that?
    choices:
      - {text: "Yes, the status is the truth", why: "It was the truth about generation 1."}
      - {text: Not until observedGeneration catches up, right: true, why: "`kubectl rollout status` checks that first."}

  - title: Let it catch up
    text: Resume the controller.
    do:
      - resume: deployment
    goals:
      - {says: observedGeneration has caught up, in: deployment/web, match: {status: {observedGeneration: ">= 2"}}}
    hints:
      - A single step of the controller would do as well.

takeaway: |
  **resourceVersion** makes a write conditional, and lets a watch resume with no gap. After a conflict, read again
  and retry.

  **observedGeneration** says which wish a status describes. Check it before you believe the rest.
