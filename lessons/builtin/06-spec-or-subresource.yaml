name: spec-or-subresource
title: Spec field against subresource
summary: Two ways to ask an API for a one-off action, tried with the controller down and with a mistake in the request.
minutes: 8
steps:
  - title: Ask with a field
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
      - pause: deployment
    text: |
      A spec describes a state, but "roll back" is an action. Kubernetes once put it in the spec anyway: you set
      `spec.rollbackTo`, and the controller did the rest. skiff has that design, so that you can try it.

      The deployment controller is paused, as if it had crashed. Ask for revision 1.
    do:
      - {patch: deployment/web, with: {spec: {rollbackTo: {revision: 1}}}}
    goals:
      - {says: "`spec.rollbackTo` is set", in: deployment/web, match: {spec: {rollbackTo: {revision: 1}}}}
    hints:
      - Look at the image in the Deployment's template.
    question: The reply was a success. What does that reply promise?
    choices:
      - {text: A note has been left, right: true, why: "Someone may read it later."}
      - {text: The template has been restored, why: "The template still says `app:2`."}

  - title: The controller edits your spec
    text: Bring the controller back, and watch the generation.
    do:
      - resume: deployment
    goals:
      - says: The template says `app:1`, and the field is gone
        in: deployment/web
        match: {spec: {rollbackTo: null, template: {spec: {containers: [{image: "app:1"}]}}}}
    hints:
      - Find the write that cleared `spec.rollbackTo`, and see who made it.
    question: Suppose that `rollbackTo` were in a manifest that a tool applies every minute. What then?
    choices:
      - {text: Nothing more happens, why: "The controller removed the field, so the tool sees a difference to mend."}
      - {text: The tool and the controller fight, right: true, why: "One puts the field back and the other takes it out, for ever."}

  - title: Make a mistake
    text: Ask for a revision that does not exist.
    do:
      - {patch: deployment/web, with: {spec: {rollbackTo: {revision: 99}}}}
    goals:
      - {says: An event records the failure, in: events, match: {reason: DeploymentRollbackRevisionNotFound}}
    hints:
      - "`kubectl get events -n ${namespace}` lists the events."
    question: A script sent that patch. What exit status did it see?
    choices:
      - {text: Success, right: true, why: "The only trace is an event, which the script would have to go looking for."}
      - {text: A failure, why: "The patch was valid, and it was stored. The failure came later."}

  - title: The same mistake, by subresource
    text: |
      A **subresource** is a verb with a URL of its own: here, a POST to `deployments/web/rollback`. The API server
      finds the revision and restores the template before it replies. Ask it for revision 99.
    do:
      - {undo: deployment/web, via: subresource, revision: 99}
    hints:
      - See whether the generation has moved.
    question: Run it. How many writes did the mistake cost?
    choices:
      - {text: None, right: true, why: "It was refused in the reply, which lists the revisions there are."}
      - {text: "Two, as before", why: "There was no note to leave, and so none to clear."}

  - title: With the controller down
    prepare:
      - pause: deployment
    text: The controller is paused again. Roll back by the subresource, to the revision before this one.
    do:
      - {undo: deployment/web, via: subresource}
    goals:
      - says: The template says `app:2` at once
        in: deployment/web
        match: {spec: {template: {spec: {containers: [{image: "app:2"}]}}}}
    hints:
      - Compare generation with observedGeneration.
    question: Are the pods on `app:2` now?
    choices:
      - text: "Yes"
        why: Only the wish has changed. Moving pods is still the controller's work.
        rightIf:
          says: But only since you let the controller run. The rollback itself changed the template, and no pod.
          in: pods
          match: {spec: {containers: [{image: "app:2"}]}}
          count: 3
      - {text: Not until the controller runs, right: true, why: "But what it will do is settled, and anyone can read it."}

  - title: An ordinary rollout
    text: Resume the controller. It need not know that there was a rollback at all.
    do:
      - resume: deployment
    goals:
      - {says: 3 pods run `app:2`, in: pods, match: {spec: {containers: [{image: "app:2"}]}}, count: 3}
    hints:
      - It sees a template that matches an old ReplicaSet, and scales that up.

takeaway: |
  A command in a spec makes the controller a second author of that spec, and leaves the caller guessing. That is why
  Kubernetes removed `rollbackTo`.

  A subresource turns the command into one ordinary write, and answers in the reply. If that reply is lost, asking
  again would undo the undo, so a caller sends a `requestID` by which the server knows a retry. The lab puts both
  designs through that, and through harder cases.
