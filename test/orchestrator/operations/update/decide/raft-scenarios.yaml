# State in, steps out. Unless a scenario says otherwise, n1 of three members leads both databases, and the command
# installs new schemas. A leader that stops is followed by the last member that runs.
# `update NODE` is short for keep-out, stop-member, run-command, let-in, start-member and accept.
# `events` happen right after the step that they name, or at `start`. A wait is listed only where it never ends.
# `with` has the options, `then` the calls that follow, `findings` what status shows, and `live` the schemas that are
# served in the end.

followers first, the leader last, and then one conversion:
  steps: &plain |
    hold, update n2, rehearse n2, update n3, update n1
    rehearse n1, begin-conversion, convert sb, convert nb, release, done
  findings: ''
  live: new

a version that goes down is converted to all the same, and the way back needs a rollback:
  events: { start: brings odd }
  steps: *plain
  then:
    - events: { start: brings old }
      steps: hold, update n1, halt schema-goes-back
      remedy: baton rollback --run COMMAND
  live: odd

two leaders come after the follower:
  events: { start: leads n2 sb }
  steps: |
    hold, update n3, rehearse n3, update n1, update n2
    rehearse n1, begin-conversion, convert sb, convert nb, release, done

the order follows a leader that moves:
  with: { kind: restart }
  events: { accept n2: 'leads n3 nb, leads n3 sb' }
  steps: hold, update n2, update n1, update n3, release, done

the operator's order comes first:
  with: { kind: restart, order: [n1] }
  steps: hold, update n1, update n2, update n3, release, done

a restart converts nothing, whatever is installed, and schema upgrade does:
  with: { kind: restart }
  events: { start: 'has n1 new, has n2 new' }
  steps: hold, update n2, update n3, update n1, release, done
  then:
    - with: { kind: schema-upgrade }
      steps: refuse schemas-differ
    - with: { kind: schema-upgrade }
      events: { start: has n3 new }
      steps: rehearse n1, begin-conversion, convert sb, convert nb, done
  live: new

a timer is raised by doubling and a last small step, and lowered afterwards:
  events: { start: rehearses sb 450 }
  steps: |
    hold, update n2, rehearse n2, update n3, update n1, rehearse n1, begin-conversion
    timer sb 2000, timer sb 4000, timer sb 4999, timer sb 5000, convert sb, convert nb
    timer sb 1000, forget-timers, release, done

a kill between the two conversions leaves the timer on record, and a resume converts only the other:
  events: { start: 'brings odd, rehearses nb 200', convert nb: kill }
  steps: |
    hold, update n2, rehearse n2, update n3, update n1, rehearse n1, begin-conversion
    timer nb 1999, timer nb 2000, convert nb
  findings: timer-raised conversion-held
  then:
    - with: { resume: true }
      steps: rehearse n1, convert sb, timer nb 1000, forget-timers, release, done
  live: odd

a member that goes while the timer is raised has it lowered:
  events: { start: rehearses sb 200, timer sb 2000: offline n2 }
  steps: |
    hold, update n2, rehearse n2, update n3, update n1, rehearse n1, begin-conversion
    timer sb 1999, timer sb 2000, timer sb 1000, forget-timers, wait not-in-sync
  live: old

a blocking row stops it after the first member, with nothing converted:
  events: { start: rows-block }
  steps: hold, update n2, halt conversion-blocked
  findings: conversion-held
  then:
    - with: { kind: rollback }
      steps: update n2, release, done
  live: old

a row that comes late is found by the second rehearsal:
  events: { accept n3: rows-block }
  steps: hold, update n2, rehearse n2, update n3, update n1, halt conversion-blocked
  remedy: baton update --resume
  live: old

a rollback converts back last:
  steps: *plain
  then:
    - with: { kind: rollback }
      steps: |
        hold, update n1, rehearse n1, update n2, update n3
        rehearse n1, begin-conversion, convert sb, convert nb, release, done
    - events: { start: brings new }
      steps: |
        hold, update n1, rehearse n1, update n3, update n2
        rehearse n1, begin-conversion, convert sb, convert nb, release, done

it pauses before the last member:
  with: { pauseBeforeMaster: true }
  steps: hold, update n2, rehearse n2, update n3, halt paused
  then:
    - with: { resume: true }
      steps: update n1, rehearse n1, begin-conversion, convert sb, convert nb, release, done

a member that a package has started is started again only if its program was replaced since:
  with: { kind: restart }
  events: { start: 'package-starts, replaced-after-start n3' }
  steps: |
    hold, keep-out n2, stop-member n2, run-command n2, let-in n2, accept n2
    keep-out n3, stop-member n3, run-command n3, let-in n3, stop-member n3, start-member n3, accept n3
    keep-out n1, stop-member n1, run-command n1, let-in n1, accept n1, release, done

a schema that moves all the same is noticed, once:
  events: { start: hold-fails, accept n2: kill }
  steps: hold, keep-out n2, stop-member n2, run-command n2, let-in n2, start-member n2, note-move, accept n2
  findings: schema-moved conversion-held
  then:
    - with: { resume: true }
      steps: update n3, update n1, release, done

a command that leaves members with different schemas converts nothing:
  events: { start: installs-nothing n1 }
  steps: |
    hold, update n2, rehearse n2, update n3
    keep-out n1, stop-member n1, run-command n1, let-in n1, start-member n1, halt schemas-differ
  live: old

two members have no majority to spare, whatever is allowed:
  size: 2
  with: { allowNoBackup: true }
  steps: refuse no-majority

a stale voter counts against the majority:
  events: { start: stale-voter }
  steps: refuse no-majority

of three, none can be deferred:
  events: { start: offline n3 }
  steps: refuse offline
  then:
    - with: { defer: [n3] }
      steps: refuse no-majority

of five, one can, and the conversion and the release wait for it:
  size: 5
  with: { defer: [n5] }
  events: { start: offline n5 }
  steps: hold, update n2, rehearse n2, update n3, update n4, update n1, done
  findings: conversion-held
  then:
    - with: { resume: true }
      events: { start: back n5 }
      steps: hold, update n5, rehearse n1, begin-conversion, convert sb, convert nb, release, done

a member is not stopped once another has gone:
  events: { keep-out n2: offline n3 }
  steps: hold, keep-out n2, put-back n2, wait not-in-sync

a stopped member is started at once if the majority needs it:
  events: { stop-member n2: offline n3 }
  steps: hold, keep-out n2, stop-member n2, start-member n2, put-back n2, wait not-in-sync

Ctrl-C puts an untouched member back, and does not stop a conversion half way:
  events: { stop-member n2: ctrl-c }
  steps: hold, keep-out n2, stop-member n2, put-back n2, halt interrupted
  then:
    - with: { resume: true }
      events: { convert sb: ctrl-c }
      steps: |
        update n2, rehearse n2, update n3, update n1
        rehearse n1, begin-conversion, convert sb, convert nb, release, done
