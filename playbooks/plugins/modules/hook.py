#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

DOCUMENTATION = r"""
module: hook
short_description: Take a node out for its update, or let it back
description:
  - Runs C(baton hook before-update) or C(baton hook after-update). Both are safe to repeat.
  - The roles C(baton.ha.before_update) and C(baton.ha.after_update) call it, and also deal with nodes that need no update.
version_added: 0.1.0
author: The Baton project
extends_documentation_fragment: baton.ha.baton
options:
  name:
    description:
      - C(before-update) waits its turn, hands the master over if it is here, and keeps this node's member out.
      - C(after-update) lets the member back, and waits until it is in sync.
    type: str
    required: true
    choices: [before-update, after-update]
  node:
    description: The node, by its name in the cluster. By default the one that the task runs on.
    type: str
  id:
    description: For C(before-update). Names the update, so that a node goes through it only once.
    type: str
  timeout:
    description: How long to wait for this node's turn, such as C(30m).
    type: str
  hold:
    description: For C(before-update). How long other nodes wait for this one's C(after-update), such as C(1h).
    type: str
  defer:
    description: For C(before-update). Nodes that are down. The update goes on without them.
    type: list
    elements: str
  sync_timeout:
    description: How long a stop, a resync or the hand-over may take, such as C(10m).
    type: str
  allow_no_backup:
    description: For C(before-update). Consents to taking out the last backup that is in sync, as two nodes must.
    type: bool
    default: false
  no_snapshot:
    description: For C(before-update). Takes no snapshot before the first node is taken out.
    type: bool
    default: false
  skip:
    description: For C(after-update). If the node was never taken out, counts it as needing no update.
    type: bool
    default: false
  exclude_chassis:
    description: For C(before-update). Chassis that are not to hold the update back, by name or host name.
    type: list
    elements: str
  stop_command:
    description: On RAFT, what stops this node's member, where no unit of the distribution's runs it.
    type: str
  start_command:
    description: On RAFT, what starts it.
    type: str
  resource:
    description: The resource, if the cluster has several.
    type: str
"""

EXAMPLES = r"""
- name: Take this node out
  baton.ha.hook:
    name: before-update
    id: ovn-23.09.0
  register: before

- name: Update OVN
  ansible.builtin.command: /usr/local/sbin/update-ovn
  changed_when: true
  when: before.outcome == 'ready'

- name: Let this node back
  baton.ha.hook:
    name: after-update
"""

RETURN = r"""
outcome:
  description:
    - Of C(before-update), C(ready) or C(already-updated). Of C(after-update), C(updated) or C(nothing-to-do).
    - The task fails on C(refused) and C(failed).
  returned: when the hook ran
  type: str
code:
  description: The reason, for programs.
  returned: when the hook ran
  type: str
why:
  description: The reason, for people.
  returned: when the hook ran
  type: str
node:
  description: The node's name in the cluster.
  returned: when the hook ran
  type: str
master:
  description: The master's node, if there is one.
  returned: when the hook ran
  type: str
finished:
  description: Whether the whole update is finished.
  returned: when the hook ran
  type: bool
left:
  description: The nodes that are not yet updated.
  returned: when the hook ran
  type: list
  elements: str
changes:
  description: What is now installed, in words.
  returned: when the hook ran
  type: list
  elements: str
remedy:
  description: The command that C(baton status) recommends, if the update has stopped.
  returned: when the hook ran
  type: str
progress:
  description: What the hook said while it worked.
  returned: when the hook ran
  type: list
  elements: str
report:
  description:
    - The same without its warnings, and then the outcome. It tells of the snapshot, the rehearsal, the hand-over and
      what is now installed. The roles show it.
  returned: when the hook ran
  type: list
  elements: str
"""

from ansible_collections.baton.ha.plugins.module_utils.baton import (
    change_with_baton,
    format_options,
    make_module,
    pass_warnings_on,
)

FLAGS = dict(
    node=dict(type="str"),
    id=dict(type="str"),
    timeout=dict(type="str"),
    hold=dict(type="str"),
    defer=dict(type="list", elements="str"),
    sync_timeout=dict(type="str"),
    allow_no_backup=dict(type="bool", default=False),
    no_snapshot=dict(type="bool", default=False),
    skip=dict(type="bool", default=False),
    exclude_chassis=dict(type="list", elements="str"),
    stop_command=dict(type="str", no_log=True),
    start_command=dict(type="str", no_log=True),
    resource=dict(type="str"),
)


def explain(answer):
    sentences = [answer["why"].rstrip(".")]
    if answer["left"]:
        sentences.append("Not yet updated: %s" % ", ".join(answer["left"]))
    if answer["remedy"]:
        sentences.append("To go on: %s" % answer["remedy"])
    return ". ".join(sentences)


def report(answer, stderr):
    """Lines that begin with "baton: " reach Ansible as its own warnings, or as the task's failure."""
    told = [line for line in stderr.splitlines() if line.strip() and not line.startswith("baton: ")]
    return told + [explain(answer)]


def main():
    module = make_module(name=dict(type="str", required=True, choices=["before-update", "after-update"]), **FLAGS)
    rc, answer, stderr = change_with_baton(module, ["hook", module.params["name"]] + format_options(module, *FLAGS))
    pass_warnings_on(module, stderr)
    result = dict(answer, msg=explain(answer), progress=stderr.splitlines(), report=report(answer, stderr))
    if rc != 0:
        module.fail_json(rc=rc, **result)
    module.exit_json(**result)


if __name__ == "__main__":
    main()
