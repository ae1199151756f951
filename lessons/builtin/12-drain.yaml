name: drain
title: A drain against a budget
summary: Empty a node while a disruption budget keeps the service up, and learn why some drains never end.
minutes: 9
nodes: [old]
steps:
  - title: A budget that allows nothing
    prepare:
      - apply:
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: web}
          spec:
            replicas: 3
            selector: {matchLabels: {app: web}}
            template:
              metadata: {labels: {app: web}, annotations: {sim.skiff/ready-after: 30m}}
              spec:
                containers: [{name: app, image: "app:1"}]
                tolerations: [{key: lessons.skiff/lesson, operator: Exists}]
                affinity:
                  nodeAffinity:
                    preferredDuringSchedulingIgnoredDuringExecution:
                      - weight: 100
                        preference: {matchExpressions: [{key: lessons.skiff/lesson, operator: Exists}]}
      - apply:
          apiVersion: policy/v1
          kind: PodDisruptionBudget
          metadata: {name: web}
          spec: {minAvailable: 3, selector: {matchLabels: {app: web}}}
      - advance: 30m
    text: |
      The machine `${namespace}-old` is to be retired, and all 3 pods of `web` run on it. A **drain** cordons a node, so
      that it gets no new pods, and then **evicts** each pod there: it asks the API server for leave to delete it.

      The owners of `web` have written a **PodDisruptionBudget** with `minAvailable: 3`. Drain the node. Each drain here
      gives up after a second, with an error if pods are left. In the page, **By node** shows where they are.
    do:
      - &drain {drain: "${namespace}-old"}
    goals:
      - {says: The node is cordoned, in: "node/${namespace}-old", match: {spec: {unschedulable: true}}}
    hints:
      - "`kubectl-lite get poddisruptionbudgets -n ${namespace}` shows how many disruptions are allowed."
    question: With no timeout, and nothing else changed, when would this drain end?
    choices:
      - {text: Once new pods are ready elsewhere, why: "Nobody makes any. The ReplicaSet wants 3 pods, and has them."}
      - {text: Never, right: true, why: "3 are healthy and 3 are needed. A budget like this holds up many a cluster's upgrade."}

  - title: Leave room for one
    text: A budget must allow for at least one pod to be away. Lower it to 2, and drain again.
    do:
      - {patch: poddisruptionbudget/web, with: {spec: {minAvailable: 2}}}
      - *drain
    goals:
      - says: Only 2 pods are left on the old node
        in: pods
        match: &staying {spec: {nodeName: "${namespace}-old"}}
        count: 2
    hints:
      - A pod of `web` needs half an hour to warm up before it is ready.
    question: One pod was evicted, and there are 3 again. Why must the next one wait?
    choices:
      - {text: A drain evicts one pod at a time, why: "It asks for all of them at once. The budget does the pacing."}
      - {text: The new pod is not ready, right: true, why: "A budget counts only ready pods. It has 2, and needs 2."}

  - title: At the pace of readiness
    text: Let the new pod warm up. That puts one disruption back in the budget, so drain again.
    do:
      - advance: 30m
      - *drain
    goals:
      - {says: Only 1 pod is left on the old node, in: pods, match: *staying, count: 1}
    hints:
      - A drain with no timeout keeps trying by itself. Start one in a terminal, and move the clock from another.
    then: Two pods were serving at every moment. The drain knows nothing of `web`, and the budget nothing of nodes.

  - title: Go round the budget
    remember:
      - {as: last, in: pods, match: *staying, field: metadata.name}
    text: The budget is spent again, and it is getting late. Just delete the last pod.
    do:
      - delete: pod/${last}
    goals:
      - {says: No pod is left on the old node, in: pods, match: *staying, count: 0}
    hints:
      - Count the pods that are ready.
    question: The budget needs 2 ready pods. What did it do about the deletion?
    choices:
      - {text: It held it back until another pod was ready, why: "Only an eviction asks the budget."}
      - {text: Nothing, right: true, why: "A deletion asks no budget. Nor does a rollout, or a machine that fails."}

  - title: Finish the job
    text: Let the service recover, and drain once more, to be sure that the machine can be switched off.
    do:
      - advance: 30m
      - *drain
    goals:
      - says: The budget allows a disruption again
        in: poddisruptionbudget/web
        match: {status: {currentHealthy: 3, disruptionsAllowed: 1}}
    hints:
      - A drain of an empty node ends at once.
    then: The node is empty, and stays cordoned until someone uncordons it. This one is removed as the lesson ends.

takeaway: |
  A **PodDisruptionBudget** lets those who run the machines move pods that they know nothing about, as fast as the
  replacements turn ready.

  It binds only those who **evict**. And it must leave room: `maxUnavailable: 1` does, whatever the number of replicas.
