name: stuck-undo
title: An undo that a StatefulSet ignores
summary: Roll a broken StatefulSet back, and find its pod as broken as before. Get it out by hand, then see it cured.
minutes: 8
needsFixes: true
steps:
  - title: Ship a version that crashes
    prepare:
      - apply:
          apiVersion: apps/v1
          kind: StatefulSet
          metadata: {name: db, annotations: {rollout.skiff/fixes: "off"}}
          spec:
            replicas: 3
            selector: {matchLabels: {app: db}}
            template:
              metadata: {labels: {app: db}}
              spec: {containers: [{name: db, image: "db:1"}]}
            volumeClaimTemplates:
              - metadata: {name: data}
                spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    text: |
      A **StatefulSet** gives each pod a fixed name and a claim of its own. Two pods cannot share a name, so there is no
      surge: an update deletes one pod, makes it anew, and waits for it to be ready before it touches the next.

      `db` has three pods, and behaves exactly as it would on Kubernetes. Ship a version that crashes.
    do:
      - {ship: statefulset/db, container: db, image: "db:2-crash-loop"}
    goals:
      - says: A pod runs the version that crashes
        in: pods
        match: &broken {spec: {containers: [{image: "db:2-crash-loop"}]}}
    hints:
      - "`kubectl-lite get pods -n ${namespace}` shows which."
    question: Which pods were replaced?
    choices:
      - {text: "Only `db-0`", why: "Pods are created from the lowest ordinal up, but updated from the highest down."}
      - {text: "Only `db-2`", right: true, why: "The highest goes first. It never turned ready, so the other two were spared."}
      - {text: All three, why: "The controller waits for each pod to be ready, and the first never was."}

  - title: Undo
    text: That caution kept two pods serving. Now do what would mend a Deployment.
    do:
      - {undo: statefulset/db, via: client}
    goals:
      - says: The template says `db:1` again
        in: statefulset/db
        match: {spec: {template: {spec: {containers: [{image: "db:1"}]}}}}
    hints:
      - "`kubectl-lite get pods/db-2 -n ${namespace} -o jsonpath={.spec.containers[0].image}` shows what it runs."
    question: The undo succeeded. What does `db-2` run now?
    choices:
      - text: "`db:1`"
        why: That is the wish. Look at the pod.
        rightIf:
          says: But only since you have helped it along. The undo alone leaves it on the version that crashes.
          in: pod/db-2
          match: &mended {spec: {containers: [{image: "db:1"}]}}
      - {text: The version that crashes, right: true, why: "The template went back, and the pod stayed as it was."}

  - title: Give it time
    text: Perhaps the controller is only slow. Let an hour pass.
    do:
      - advance: 1h
    goals:
      - {says: "`db-2` has crashed ten times more", in: pod/db-2, match: {status: {containerStatuses: [{restartCount: ">= 11"}]}}}
    hints:
      - The controller's rule is to replace a pod only while all the pods are ready.
    question: What is the controller waiting for?
    choices:
      - {text: The progress deadline, why: "On Kubernetes a StatefulSet has none. It reports no failure, however long it waits."}
      - {text: "For `db-2` to be ready", right: true, why: "Which it will be once it is replaced, which it will be once it is ready."}

  - title: Break the deadlock
    remember:
      - {as: claim, in: persistentvolumeclaim/data-db-2, field: metadata.uid}
    text: The way out on Kubernetes is to delete the pod yourself. A pod that is missing is made from the current template.
    do:
      - delete: pod/db-2
    goals:
      - {says: All 3 pods are ready, in: statefulset/db, match: {status: {readyReplicas: 3}}}
      - {says: None runs the version that crashes, in: pods, match: *broken, count: 0}
    hints:
      - Undo first, and then delete. The other way round, the pod returns as broken as it was.
    question: What became of the data of `db-2`?
    choices:
      - text: It starts with an empty volume
        why: The claim `data-db-2` was never touched. Compare its age with the pod's.
        rightIf:
          says: You deleted its claim too. Deleting the pod alone would have kept the data.
          in: persistentvolumeclaims
          match: {metadata: {uid: "${claim}"}}
          count: 0
      - {text: It has its old volume, right: true, why: "The claim outlasts the pod. So does whatever the bad version wrote there."}

  - title: The same, with the fix
    prepare:
      - {annotate: statefulset/db, with: {rollout.skiff/fixes: null}}
    text: |
      A pod that is not ready serves nobody, and one of a revision that is no longer wanted has no future. skiff's
      controller replaces a pod that is both.

      That fix is now on for `db`. Ship another version that crashes, and undo it in the same way.
    do:
      - {ship: statefulset/db, container: db, image: "db:3-crash-loop"}
      - {undo: statefulset/db, via: client}
    goals:
      - says: The controller replaced the broken pod by itself
        in: writes
        match: {user: "~statefulset", verb: delete, resource: pods, previous: {spec: {containers: [{image: "db:3-crash-loop"}]}}}
      - {says: All 3 pods run `db:1`, in: pods, match: *mended, count: 3}
    hints:
      - Read the controller's reason for the second deletion of `db-2`.
    then: |
      It leaves the event `DiffersFromKubernetes`, so that a test which passes here does not mislead you about
      production.

takeaway: |
  A StatefulSet replaces a pod only while **all** its pods are ready. That keeps a bad version to one pod, and on
  Kubernetes it keeps the cure from that pod too.

  There, a rollback has two steps: restore the template, and then **delete the broken pod**.
