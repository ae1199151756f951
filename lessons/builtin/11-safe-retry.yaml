name: safe-retry
title: A retry that is safe
summary: Lose the reply to a rollback, try again, and undo the undo. Then give the request an ID.
minutes: 8
steps:
  - title: Lose a reply
    prepare:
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
      - {ship: deployment/web, container: app, image: "app:2"}
    text: |
      `app:2` gives wrong answers, and a script is about to roll `web` back to `app:1`. Networks fail in both
      directions, so have skiff carry out the next patch and then **lose its reply**.
    do:
      - {fault: lost-reply, verb: patch, resource: deployments}
      - &blind {undo: deployment/web, via: client}
    goals:
      - &back
        says: The template says `app:1`
        in: deployment/web
        match: {spec: {template: {spec: {containers: [{image: "app:1"}]}}}}
    hints:
      - The error is meant to happen. Compare it with the timeline.
    question: You can see that it worked, but the script sees only a timeout. What can it tell from that?
    choices:
      - {text: The rollback failed, why: "It got the same error that it would have then, and yet `app:1` runs."}
      - {text: Nothing about the rollback, right: true, why: "The request may have been lost, or only the reply. Both look the same."}

  - title: Try again
    text: The script does what scripts do after a timeout. It runs the same command again.
    do:
      - *blind
    goals:
      - says: The template says `app:2`
        in: deployment/web
        match: {spec: {template: {spec: {containers: [{image: "app:2"}]}}}}
    hints:
      - "`kubectl-lite rollout history deployment/web -n ${namespace}` shows which revision is the previous one."
    question: It reports success, and the bad version is back. Which request could it have repeated without harm?
    choices:
      - {text: Set the image to `app:1`, right: true, why: "That names a state, so twice is the same as once: it is **idempotent**."}
      - {text: Go back one revision, why: "That is what it sent. It names a move, and two moves end elsewhere than one."}

  - title: Name the request
    text: |
      A move becomes safe to repeat once the server can tell a retry from a new request. The `rollback` subresource
      takes a **requestID** for that, and `kubectl-lite` sends such a request again by itself after a timeout.

      Lose the reply once more.
    do:
      - {fault: lost-reply, verb: create, resource: deployments/rollback}
      - &named {undo: deployment/web, via: subresource, requestID: incident-7}
    goals:
      - *back
      - says: The Deployment remembers `incident-7`
        in: deployment/web
        match: {metadata: {annotations: {rollback.skiff/request-id: incident-7}}}
    hints:
      - The warning is the answer to the second try.
    question: The server got the request twice, and wrote once. When did it store the ID?
    choices:
      - {text: Just before the rollback, why: "A crash between the two writes would leave an ID with no rollback, and the retry would be turned away."}
      - {text: Just after the rollback, why: "A crash between the two writes would leave a rollback with no ID, and the retry would undo it."}
      - {text: In the rollback's own write, right: true, why: "The ID is an annotation of the Deployment, so both are stored or neither is."}

  - title: A retry that comes late
    prepare:
      - {ship: deployment/web, container: app, image: "app:3"}
    text: |
      A colleague has just shipped the real fix, `app:3`. Then someone reruns the whole pipeline of the incident, with
      the same ID in it.
    do:
      - *named
    hints:
      - The timeline has a line for each write, and none for a request that wrote nothing.
    question: Run it. What does the template say afterwards?
    choices:
      - text: "`app:1`"
        why: The ID stands for one rollback, and that one has happened.
        rightIf:
          says: You sent a request without that ID, so it was a new rollback. With `incident-7`, nothing would have changed.
          in: deployment/web
          match: {spec: {template: {spec: {containers: [{image: "app:1"}]}}}}
      - {text: "`app:3`", right: true, why: "The server knew the ID, and answered with the Deployment as it stands."}

  - title: Say what you saw
    text: |
      Only the last ID is kept, and an ID does nothing for a first try that comes late. This one was decided on while
      revision 4, with `app:2`, was current, and has waited in a queue since. It says so with **fromRevision**.
    do:
      - {undo: deployment/web, via: subresource, fromRevision: 4, requestID: incident-8}
    hints:
      - "`kubectl-lite rollout history deployment/web -n ${namespace}` marks the current revision."
    question: Run it. The ID is new, so why is the colleague's fix safe?
    choices:
      - {text: The request is refused as out of date, right: true, why: "With 409 Conflict, as for a stale resourceVersion. The caller must look again."}
      - {text: The server goes back to revision 4, why: "`fromRevision` is a condition, not a destination."}

takeaway: |
  A timeout says nothing about what happened, so every caller must be ready to retry, and every action must be safe to
  repeat.

  Ask for a **state** where you can. For a move, send a **requestID**, so that it happens once, and **fromRevision**, so
  that it happens only to what you saw.
