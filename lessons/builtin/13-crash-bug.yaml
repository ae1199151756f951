name: crash-bug
title: Find a controller's crash bug
summary: A controller passes every test. Have `skiff explore` kill it after each of its writes, and mend what that shows.
minutes: 10
steps:
  - title: A controller that works
    text: |
      `gateway.sh` is a real controller, in a few lines of shell. It watches Services, and gives each one that is to be
      exposed a route and a certificate. Whenever it starts, it lists them all and reconciles each.

      The lesson has put its files in a folder for you. Read the part that decides.
    do:
      - show: reconcile.sh
    hints:
      - Look at what the function does first.
    question: What is the annotation `state=exposed` for?
    choices:
      - {text: It lets the controller skip work that is done, right: true, why: "So the controller trusts it. Keep that in mind."}
      - {text: It makes the API server expose the Service, why: "The API server only stores annotations. This one means something to the script alone."}

  - title: Crash it everywhere
    text: |
      A controller can die between any two writes, and a test almost never hits that moment. `skiff explore` runs it
      undisturbed to learn how things should end. Then it runs it once for each write, on a fresh cluster, **kills it
      right after that write**, starts it again, and compares.

      This takes about a quarter of a minute, and leaves your own cluster alone.
    do:
      - &explore {explore: gateway.sh, faults: crash}
    goals:
      - {says: The report has a finding, in: report, match: {found: ">= 1"}}
    hints:
      - Follow both runs down to the first write that only one of them has.
      - The command after `Replay:` runs that one plan, and prints every request.
    question: The controller was started again, and saw the Service. Why is there still no certificate?
    choices:
      - {text: It missed an event while it was down, why: "It lists every Service as it starts, so it needs no event."}
      - {text: The crash lost a write that had been stored, why: "Every stored write is still there. The Secret was never sent."}
      - {text: The mark said that the work was done, right: true, why: "The mark was stored before the Secret, so for a moment it was a lie. The crash made that last."}

  - title: Mend it
    text: |
      No controller can make two writes at once. It can choose their order, so that every state in between is one that it
      recovers from.

      Edit `reconcile.sh` in the folder, with any editor. Or take the version that the lesson has ready.
    do:
      - {copy: mended.sh, to: reconcile.sh}
      - show: reconcile.sh
    goals:
      - {says: "`reconcile.sh` has changed", in: files, match: {name: reconcile.sh, edited: true}}
    hints:
      - Swap the last two commands. Or remove the test of the mark, and do all the work every time.
    question: With the mark last, a crash can make the controller write the route twice. Why is that harmless?
    choices:
      - {text: The API server drops a repeated request, why: "It does not. A second create would be refused, and this script would exit for ever."}
      - {text: It applies a state, right: true, why: "Applying what is there already changes nothing. Each step must be safe to repeat."}

  - title: Prove it
    text: Explore again. This runs `reconcile.sh` as it is now, so a mend of your own gets the same trial.
    do:
      - *explore
    goals:
      - {says: The controller survives a crash after each write, in: report, match: {plans: ">= 2", found: 0}}
    hints:
      - If there is still a finding, edit the file and run this again. `cp mended.sh reconcile.sh` gives one that passes.
    then: Every run ended as the undisturbed ones did. Leave out `--faults` to try lost replies, refusals and stale watches too.

takeaway: |
  A controller can stop after **any** write. Record that work is done only after it is, and make each step safe to
  repeat.

  `skiff explore` takes any program that reads `KUBECONFIG`. Give it your own controller and `--json report.json`, and
  open that file under **Explore** in the page.
