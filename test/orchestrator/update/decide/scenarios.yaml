# State in, steps out. Unless a scenario says otherwise, n1 is the master and n2 and n3 are in sync.
# `events` happen right after the step that they name, or at `start`. A wait is listed only where it never ends.

backups first, one hand-over, the master last:
  steps: |
    keep-out n2, run-command n2, let-in n2, accept n2
    keep-out n3, run-command n3, let-in n3, accept n3
    hand-over n1 n2, end-hand-over
    keep-out n1, run-command n1, let-in n1, accept n1
    done

two nodes:
  members: { n1: in-sync, n2: master }
  steps: |
    keep-out n1, run-command n1, let-in n1, accept n1
    hand-over n2 n1, end-hand-over
    keep-out n2, run-command n2, let-in n2, accept n2
    done

a rerun begins with the node that was left out, and clears its failed start:
  members: { n1: master, n2: in-sync, n3: stopped }
  constraints: [keep-out n3]
  failures: [start n3, monitor n2]
  steps: |
    run-command n3, clear-failures n3, let-in n3, accept n3
    keep-out n2, run-command n2, let-in n2, accept n2
    hand-over n1 n3, end-hand-over
    keep-out n1, run-command n1, let-in n1, accept n1
    done

a killed run's hand-over is removed first:
  members: { n1: in-sync, n2: master }
  constraints: [hand-over-from n1, hand-over-to n2]
  steps: |
    end-hand-over
    keep-out n1, run-command n1, let-in n1, accept n1
    hand-over n2 n1, end-hand-over
    keep-out n2, run-command n2, let-in n2, accept n2
    done

after a failover to an updated member, no hand-over is needed:
  events: { accept n2: failover n2 }
  steps: |
    keep-out n2, run-command n2, let-in n2, accept n2
    keep-out n3, run-command n3, let-in n3, accept n3
    keep-out n1, run-command n1, let-in n1, accept n1
    done

after a failover to the next in line, that one goes last:
  events: { accept n2: failover n3 }
  steps: |
    keep-out n2, run-command n2, let-in n2, accept n2
    keep-out n1, run-command n1, let-in n1, accept n1
    hand-over n3 n2, end-hand-over
    keep-out n3, run-command n3, let-in n3, accept n3
    done

a member that is promoted as it is taken out is let back in:
  members: { n1: master, n2: in-sync }
  events: { keep-out n2: failover n2 }
  steps: |
    keep-out n2, let-in n2
    keep-out n1, run-command n1, let-in n1, accept n1
    hand-over n2 n1, end-hand-over
    keep-out n2, run-command n2, let-in n2, accept n2
    done

an operator's ban on one successor picks the other:
  placements: [ban master n2 -1000000]
  steps: |
    keep-out n2, run-command n2, let-in n2, accept n2
    keep-out n3, run-command n3, let-in n3, accept n3
    hand-over n1 n3, end-hand-over
    keep-out n1, run-command n1, let-in n1, accept n1
    done

a member that does not start again is kept out:
  events: { start: start-fails n2 }
  steps: keep-out n2, run-command n2, let-in n2, halt member-failed
  suspect: n2

different schemas stop it before the master is touched:
  events: { start: installs-old n3 }
  steps: |
    keep-out n2, run-command n2, let-in n2, accept n2
    keep-out n3, run-command n3, let-in n3, halt schemas-differ
  suspect: n3

a failed conversion leaves the old master's software alone:
  members: { n1: master, n2: in-sync }
  events: { start: conversion-fails }
  steps: |
    keep-out n2, run-command n2, let-in n2, accept n2
    hand-over n1 n2, end-hand-over, halt conversion-failed

a failed promotion ends the hand-over:
  members: { n1: master, n2: in-sync }
  events: { start: promote-fails n2 }
  steps: |
    keep-out n2, run-command n2, let-in n2, accept n2
    hand-over n1 n2, halt hand-over-failed

a successor that is lost ends the hand-over:
  members: { n1: master, n2: in-sync }
  events: { hand-over n1 n2: offline n2 }
  steps: |
    keep-out n2, run-command n2, let-in n2, accept n2
    hand-over n1 n2, halt hand-over-failed

no second member is taken out while one is away:
  events: { accept n2: offline n2 }
  steps: keep-out n2, run-command n2, let-in n2, accept n2, wait not-in-sync

nothing is changed without quorum:
  events: { run-command n2: quorum-lost }
  steps: keep-out n2, run-command n2, wait no-quorum

a backup that is not in sync:
  members: { n1: master, n2: in-sync, n3: syncing }
  steps: refuse not-in-sync

a node that is offline:
  members: { n1: master, n2: in-sync, n3: offline }
  steps: refuse not-in-sync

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
