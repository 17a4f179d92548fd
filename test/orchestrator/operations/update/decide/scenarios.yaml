# State in, steps out. Unless a scenario says otherwise, n1 is the master, n2 and n3 are in sync, and the command
# installs new schemas. `update NODE` is short for keep-out, run-command, let-in and accept.
# `events` happen right after the step that they name, or at `start`. A wait is listed only where it never ends.
# `with` has the options, `then` the calls that follow, `remedy` what status recommends, `out` who is kept out,
# and `live` the schemas that are served in the end.

backups first, one hand-over, the master last:
  steps: |
    update n2, rehearse n2
    update n3, rehearse n2
    hand-over n1 n2, end-hand-over
    update n1, done
  live: new

a command that brings no schema needs no rehearsal:
  events: { start: 'installs-nothing n1, installs-nothing n2, installs-nothing n3' }
  steps: update n2, update n3, hand-over n1 n2, end-hand-over, update n1, done
  live: old

a restart:
  with: { kind: restart }
  steps: update n2, update n3, hand-over n1 n2, end-hand-over, update n1, done
  live: old

two nodes need consent to go without a backup:
  members: { n1: in-sync, n2: master }
  steps: refuse last-backup
  then:
    - with: { allowNoBackup: true }
      steps: update n1, rehearse n1, hand-over n2 n1, end-hand-over, update n2, done

the master first goes to the member whose turn is last:
  with: { order: [n1, n2, n3] }
  steps: |
    hand-over n1 n3, end-hand-over, update n1, rehearse n1
    update n2, rehearse n2
    hand-over n3 n2, end-hand-over, update n3, done
  live: new

a health command runs between nodes, and a failure repeats only it:
  with: { healthCommand: check }
  events: { start: health-fails n3 }
  steps: update n2, check-health n2, rehearse n2, update n3, halt health-failed
  remedy: baton rollback --run COMMAND
  out: none
  then:
    - with: { resume: true }
      steps: check-health n3, rehearse n2, hand-over n1 n2, end-hand-over, update n1, check-health n1, done

a pause before the master:
  with: { pauseBeforeMaster: true }
  steps: update n2, rehearse n2, update n3, halt paused
  remedy: baton update --resume
  then:
    - with: { resume: true }
      steps: rehearse n2, hand-over n1 n2, end-hand-over, update n1, done

blocking rows stop it after the first node, until they are gone:
  events: { start: rows-block }
  steps: update n2, halt conversion-blocked
  remedy: baton update --resume
  then:
    - steps: refuse update-unfinished
    - with: { resume: true }
      steps: halt conversion-blocked
    - with: { resume: true }
      events: { start: mended }
      steps: rehearse n2, update n3, rehearse n2, hand-over n1 n2, end-hand-over, update n1, done

a row that comes in mid-update is found before the hand-over:
  events: { accept n3: rows-block }
  steps: update n2, rehearse n2, update n3, halt conversion-blocked
  live: old

a failed conversion leaves the old master's software alone, and is tried again:
  events: { start: conversion-fails }
  steps: update n2, rehearse n2, update n3, rehearse n2, hand-over n1 n2, end-hand-over, halt conversion-failed
  then:
    - with: { resume: true }
      events: { start: mended }
      steps: rehearse n3, hand-over n2 n3, end-hand-over, update n1, done
  live: new

a failed command is run again, and nowhere else:
  events: { start: command-fails n3 }
  steps: update n2, rehearse n2, keep-out n3, halt command-failed
  out: n3
  remedy: baton update --resume
  then:
    - with: { resume: true }
      steps: run-command n3, let-in n3, accept n3, rehearse n2, hand-over n1 n2, end-hand-over, update n1, done

a member that does not start again is kept out, and its failed start is cleared later:
  events: { start: start-fails n2 }
  steps: keep-out n2, run-command n2, let-in n2, halt member-failed
  out: n2
  remedy: baton rollback --run COMMAND
  then:
    - with: { kind: rollback }
      steps: run-command n2, clear-failures n2, let-in n2, accept n2, done
  live: old

different schemas stop it before the master is touched:
  events: { start: installs-nothing n3 }
  steps: update n2, rehearse n2, keep-out n3, run-command n3, let-in n3, halt schemas-differ
  out: n3

a rollback before the schema has moved leaves the master alone:
  with: { pauseBeforeMaster: true }
  steps: update n2, rehearse n2, update n3, halt paused
  then:
    - with: { kind: rollback }
      steps: update n2, update n3, done
  live: old

a rollback after the schema has moved converts back, with consent:
  steps: update n2, rehearse n2, update n3, rehearse n2, hand-over n1 n2, end-hand-over, update n1, done
  then:
    - with: { kind: rollback }
      steps: update n1, rehearse n1, update n3, rehearse n1, consent, hand-over n2 n1, end-hand-over, update n2, done
  live: old

a rollback uses the node that the update never reached:
  events: { end-hand-over: kill }
  steps: update n2, rehearse n2, update n3, rehearse n2, hand-over n1 n2, end-hand-over
  then:
    - with: { kind: rollback }
      steps: rehearse n1, update n3, rehearse n1, consent, hand-over n2 n1, end-hand-over, update n2, done
  live: old

with schema_upgrade=manual the schema waits for schema upgrade:
  events: { start: manual }
  steps: update n2, rehearse n2, update n3, hand-over n1 n2, end-hand-over, update n1, done
  then:
    - with: { kind: schema-upgrade }
      steps: rehearse n1, consent, hand-over n2 n1, end-hand-over, done
  live: new

schema upgrade wants every node updated:
  members: { n1: master, n2: in-sync new, n3: in-sync }
  with: { kind: schema-upgrade }
  steps: refuse schemas-differ

an offline member is deferred, and updated when it is back:
  members: { n1: master, n2: in-sync, n3: offline }
  steps: refuse offline
  then:
    - with: { defer: [n3] }
      steps: refuse last-backup
    - with: { defer: [n3], allowNoBackup: true }
      steps: update n2, rehearse n2, hand-over n1 n2, end-hand-over, update n1, done
      remedy: baton update --resume
    - with: { resume: true }
      steps: done
    - with: { resume: true }
      events: { start: stopped n3 }
      steps: update n3, done
    - with: { resume: true }
      steps: refuse nothing-to-resume

Ctrl-C before the command puts the node back:
  events: { keep-out n2: ctrl-c }
  steps: keep-out n2, put-back n2, halt interrupted
  out: none

Ctrl-C after the command finishes that node:
  events: { run-command n2: ctrl-c }
  steps: update n2, halt interrupted
  out: none

Ctrl-C in a hand-over finishes it:
  events: { hand-over n1 n2: ctrl-c }
  steps: update n2, rehearse n2, update n3, rehearse n2, hand-over n1 n2, end-hand-over, halt interrupted

after a failover to an updated member, no hand-over is needed:
  events: { accept n2: failover n2 }
  steps: update n2, update n3, update n1, done
  live: new

after a failover to the next in line, that one goes last:
  events: { accept n2: failover n3 }
  steps: update n2, rehearse n2, update n1, rehearse n2, hand-over n3 n2, end-hand-over, update n3, done

a member that is promoted as it is taken out is put back:
  events: { keep-out n2: failover n2 }
  steps: keep-out n2, put-back n2, update n3, rehearse n3, update n1, rehearse n3, hand-over n2 n3, end-hand-over, update n2, done

a member that is out is put back if no other can serve:
  members: { n1: master, n2: in-sync }
  with: { allowNoBackup: true }
  events: { keep-out n2: 'offline n1, stopped n2' }
  steps: keep-out n2, put-back n2, wait not-in-sync

the master's node is lost, and the update goes on without it:
  events: { run-command n2: offline n1 }
  steps: update n2, wait not-in-sync
  then:
    - with: { resume: true }
      steps: refuse offline
    - with: { resume: true, defer: [n1], allowNoBackup: true }
      steps: rehearse n2, hand-over n3 n2, end-hand-over, update n3, done

a successor that is lost gives way to another:
  events: { hand-over n1 n2: offline n2 }
  steps: update n2, rehearse n2, update n3, rehearse n2, hand-over n1 n2, end-hand-over, wait not-in-sync
  then:
    - with: { resume: true, defer: [n2], allowNoBackup: true }
      steps: rehearse n3, hand-over n1 n3, end-hand-over, update n1, done

a constraint that is deleted by hand is made again before the command runs:
  events: { keep-out n2: constraint-deleted }
  steps: keep-out n2, update n2, rehearse n2, update n3, rehearse n2, hand-over n1 n2, end-hand-over, update n1, done

a node that was left out with no record goes first:
  members: { n1: master, n2: in-sync, n3: stopped }
  constraints: [keep-out n3]
  failures: [start n3, monitor n2]
  steps: |
    run-command n3, clear-failures n3, let-in n3, accept n3, rehearse n3
    update n2, rehearse n3, hand-over n1 n3, end-hand-over, update n1, done

an operator's ban on one successor picks the other:
  placements: [ban master n2 -1000000]
  steps: update n2, rehearse n2, update n3, rehearse n3, hand-over n1 n3, end-hand-over, update n1, done

a failed promotion ends the hand-over:
  events: { start: promote-fails n2 }
  steps: update n2, rehearse n2, update n3, rehearse n2, hand-over n1 n2, halt hand-over-failed

a hold that is filed in mid-update stops it at the hand-over:
  events: { accept n2: held n1 }
  steps: update n2, rehearse n2, update n3, halt master-claimed

nothing is changed without quorum:
  events: { run-command n2: quorum-lost }
  steps: keep-out n2, run-command n2, wait no-quorum

a hold on the master:
  events: { start: held n1 }
  steps: refuse master-claimed

a backup that is not in sync:
  members: { n1: master, n2: in-sync, n3: syncing }
  steps: refuse not-in-sync

a node that is offline:
  members: { n1: master, n2: in-sync, n3: offline }
  steps: refuse offline

a node in standby:
  members: { n1: master, n2: in-sync, n3: stopped standby }
  steps: refuse standby

no master:
  members: { n1: parked, n2: parked }
  steps: refuse no-master

a single node:
  members: { n1: master }
  steps: refuse no-backup

an operator's ban on a member:
  members: { n1: master, n2: in-sync, n3: stopped }
  placements: [cli-ban member n3 -1000000]
  steps: refuse banned

an operator's bans on every successor:
  placements: [a master n2 -1000000, b master n3 -1000000]
  steps: refuse master-pinned

a preference that would pull the master back:
  placements: [cli-prefer master n1 1000000]
  steps: refuse master-pinned

the stock agent:
  cluster: { agent: stock }
  steps: refuse stock-agent

no quorum:
  cluster: { quorum: false }
  steps: refuse no-quorum

an unmanaged resource:
  cluster: { managed: false }
  steps: refuse unmanaged
