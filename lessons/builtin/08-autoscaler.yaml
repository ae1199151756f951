name: autoscaler
title: The autoscaler during a rollout
summary: Two controllers change one Deployment at once without a fight, until a manifest joins in.
minutes: 10
needsFixes: true
steps:
  - title: Turn up the load
    prepare:
      - &manifest
        apply:
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: web}
          spec:
            replicas: 2
            selector: {matchLabels: {app: web}}
            template:
              metadata: {labels: {app: web}}
              spec: {containers: [{name: app, image: "app:1", resources: {requests: {cpu: 100m}}}]}
      - apply:
          apiVersion: v1
          kind: Service
          metadata: {name: web, annotations: {sim.skiff/load: 100m}}
          spec: {selector: {app: web}, ports: [{port: 80}]}
      - apply:
          apiVersion: autoscaling/v2
          kind: HorizontalPodAutoscaler
          metadata: {name: web}
          spec:
            scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
            minReplicas: 2
            maxReplicas: 12
            metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]
    text: |
      Each pod of `web` requests 100m of CPU, and an autoscaler aims to keep them at 50% of that. The Service's load is
      shared among the ready pods. Raise it from 100m to 400m, and let a minute pass.
    do:
      - {annotate: service/web, with: {sim.skiff/load: 400m}}
      - advance: 1m
    goals:
      - {says: 8 pods are available, in: deployment/web, match: {status: {availableReplicas: 8}}}
    hints:
      - The autoscaler looks every 15 seconds, and limits how fast it grows. Advance the clock again if need be.
    question: Which field did the autoscaler write?
    choices:
      - {text: The Deployment's replicas, right: true, why: "Through its `scale` subresource, which can change nothing else."}
      - {text: The ReplicaSet's replicas, why: "The deployment controller would undo that."}

  - title: Get stuck in a rollout
    text: Ship a version that never becomes ready. The rollout will stop halfway, with two ReplicaSets in use.
    do:
      - {ship: deployment/web, container: app, image: "app:2-never-ready"}
      - advance: 1m
    goals:
      - {says: Only 6 pods are available, in: deployment/web, match: {status: {availableReplicas: 6, updatedReplicas: ">= 1"}}}
    hints:
      - Share the 400m among all 10 pods instead of the 6 that are ready.
    question: The 6 ready pods are at 66%, well above the target. Why does the autoscaler not add more?
    choices:
      - {text: It stands still during a rollout, why: "It knows nothing of rollouts. It sees only pods."}
      - {text: It counts unready pods as idle, right: true, why: "It assumes that help is on the way. Over all 10, the average is 40%."}

  - title: Scale in mid-rollout
    text: Now the load really grows.
    do:
      - {annotate: service/web, with: {sim.skiff/load: 600m}}
      - advance: 1m
    goals:
      - {says: The autoscaler asks for 12 replicas, in: deployment/web, match: {spec: {replicas: 12}}}
    hints:
      - Read the deployment controller's reasons, just after the autoscaler's write.
    question: Which ReplicaSet got the new replicas?
    choices:
      - {text: Only the new one, why: "Then none of them would serve."}
      - {text: Both, right: true, why: "The autoscaler says how many, and the deployment controller shares them out in proportion."}

  - title: Roll back under load
    text: Revision 1 began with 2 replicas, and the load now needs 12. Roll back to it.
    do:
      - {undo: deployment/web, via: subresource}
    goals:
      - says: 12 pods are available on `app:1`
        in: deployment/web
        match: {spec: {template: {spec: {containers: [{image: "app:1"}]}}}, status: {replicas: 12, availableReplicas: 12}}
    hints:
      - Watch the number of replicas as you do it.
    then: A rollback restores the template and nothing else, so the autoscaler's decision stands.

  - title: A third writer
    text: |
      The manifest in your repository still says `replicas: 2`. A pipeline applies it, forcing any conflict, as such
      tools usually do.
    do:
      - {<<: *manifest, force: true}
    goals:
      - {says: The Deployment was cut to 2 replicas, in: writes, match: {resource: deployments, object: {spec: {replicas: 2}}}}
    hints:
      - Without `--force-conflicts` the apply is refused, because the autoscaler owns that field.
    then: Two pods were left with all the load, at 300%. This is a real outage, and it recurs with every release.

  - title: Leave the field to its owner
    text: Let the autoscaler recover. Then ship a release from a manifest that does not mention `replicas` at all.
    do:
      - advance: 2m
      - apply:
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: web}
          spec:
            selector: {matchLabels: {app: web}}
            template:
              metadata: {labels: {app: web}}
              spec: {containers: [{name: app, image: "app:3", resources: {requests: {cpu: 100m}}}]}
    goals:
      - {says: 12 pods run `app:3`, in: pods, match: {spec: {containers: [{image: "app:3"}]}}, count: 12}
    hints:
      - The order matters. If apply is still the field's only owner, leaving it out resets it to 1.
    then: The release changed the template, and the size stayed where the autoscaler had put it.

takeaway: |
  The autoscaler owns **how many**, a release owns **what**, and the deployment controller alone turns the two into
  ReplicaSets. Writers of different fields cannot fight.

  Keep `replicas` out of the manifest of anything that is autoscaled.
