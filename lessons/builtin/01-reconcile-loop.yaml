name: reconcile-loop
title: The reconcile loop
summary: Stop the controllers and run them by hand, one decision at a time, from a Deployment down to its pods.
minutes: 7
steps:
  - title: Say what you want
    prepare:
      - pause: deployment
      - pause: replicaset
    text: |
      You never tell Kubernetes what to do. You store what you want, and programs called **controllers** work
      towards it. They are usually too quick to watch, so this lesson has paused two of them.

      Ask for three copies of an app.
    do:
      - apply:
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: web}
          spec:
            replicas: 3
            selector: {matchLabels: {app: web}}
            template:
              metadata: {labels: {app: web}}
              spec: {containers: [{name: app, image: "app:1"}]}
    goals:
      - {says: "The Deployment `web` asks for 3 replicas", in: deployment/web, match: {spec: {replicas: 3}}}
    hints:
      - "`kubectl get pods -n ${namespace}` shows what is running."
    question: The request succeeded. How many pods are there?
    choices:
      - text: Three
        why: Look again. Success only means that your wish was stored.
        rightIf: {says: "But only since you let both controllers act. The request itself started nothing.", in: pods, count: 3}
      - {text: None, right: true, why: "The API server checks and stores objects. It starts nothing."}

  - title: One turn of the deployment controller
    text: |
      A controller repeats three things: read what is wanted, read what exists, and write whatever brings
      them closer. That is a **reconcile**.

      Let the deployment controller do just one.
    do:
      - step: deployment
    goals:
      - {says: A ReplicaSet exists, in: replicasets}
    hints:
      - A step reconciles one Deployment. If others in the cluster were waiting, step again.
    then: |
      It made a ReplicaSet, and still no pods. The deployment controller knows about versions. Counting pods is
      another controller's job, and the two speak only through stored objects.

  - title: One turn of the replicaset controller
    text: The new ReplicaSet wants 3 pods and has none. Give its controller a turn.
    do:
      - step: replicaset
    goals:
      - {says: 3 pods are running, in: pods, match: {status: {phase: Running}}, count: 3}
    hints:
      - Step again if the first turn was spent on something else.
    then: |
      Two more loops did the rest, unpaused: the scheduler gave each pod a node, and the node started it. In the page,
      switch on **Pods** in the timeline to see their writes.

  - title: Break something
    remember:
      - {as: victim, in: pods, field: metadata.name}
    text: Delete a pod, as a failing machine might.
    do:
      - delete: pod/${victim}
    goals:
      - {says: Only 2 pods are left, in: pods, count: 2}
    hints:
      - Any one of the three will do.
    question: On its next turn, how will the controller know that a pod is missing?
    choices:
      - {text: It counts the pods there are, right: true, why: "An event is only a nudge to look. The decision comes from the state."}
      - {text: It remembers the pods that it made, why: "It keeps no such list. It will count 2, and it wants 3."}

  - title: Change your mind twice
    text: While both controllers are still paused, ask for 10 replicas and then for 5. Then let them run.
    do:
      - {scale: deployment/web, replicas: 10}
      - {scale: deployment/web, replicas: 5}
      - resume: deployment
      - resume: replicaset
    goals:
      - {says: You asked for 10, in: writes, match: {resource: deployments, object: {spec: {replicas: 10}}}}
      - {says: 5 pods are ready, in: deployment/web, match: {spec: {replicas: 5}, status: {readyReplicas: 5}}}
    hints:
      - "`kubectl-lite why deployment/web -n ${namespace}` lists every pod that was created."
    question: There were 2 pods. How many did the controller create in this step?
    choices:
      - text: Eight, and then it deleted five
        why: That is what a queue of commands would do. Nobody ever acted on the 10.
        rightIf:
          says: You let the controllers see the 10. Had they stayed paused, they would have created only three.
          in: writes
          match: {resource: pods, type: ADDED}
          count: ">= 8"
      - {text: Three, right: true, why: "It saw only the latest wish, and mended the deleted pod in the same pass."}

takeaway: |
  A controller compares what is wanted with what exists, and closes the gap. It acts on the **level**, not on the
  events that led there.

  That is why it can crash, miss events or be paused for an hour, and still do the right thing next.
