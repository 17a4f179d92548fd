#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

DOCUMENTATION = r"""
module: status_facts
short_description: Read the state of OVN's databases
description:
  - Returns C(baton status --json) as a fact, and changes nothing.
  - It succeeds on a cluster that is degraded or has no master, and fails if the cluster cannot be read from this node.
version_added: 0.1.0
author: The Baton project
extends_documentation_fragment: baton.ha.baton
options:
  resource:
    description: The resource, if the cluster has several.
    type: str
"""

EXAMPLES = r"""
- name: Wait until the cluster has converged
  baton.ha.status_facts:
  register: result
  until: result.ansible_facts.baton_status.converged | default(false)
  retries: 60
  delay: 2

- name: Say where the master is
  ansible.builtin.debug:
    msg: "{{ baton_status.master }}"
"""

RETURN = r"""
ansible_facts:
  description: The facts.
  returned: success
  type: dict
  contains:
    baton_status:
      description: All that C(baton status --json) prints, such as C(health), C(master), C(members) and C(update).
      type: dict
    baton_node:
      description: This host's name in the cluster.
      type: str
"""

from ansible_collections.baton.ha.plugins.module_utils.baton import ask_baton, format_options, make_module, run_program


def main():
    module = make_module(resource=dict(type="str"))
    _, status, _ = ask_baton(module, ["status"] + format_options(module, "resource"))
    # Only a RAFT cluster's status names the node.
    node = status.get("node")
    if node is None:
        rc, node, stderr = run_program(module, ["crm_node", "--name"])
        if rc != 0:
            module.fail_json(msg="cannot learn this node's name in the cluster: %s" % stderr.strip(), rc=rc)
    module.exit_json(changed=False, ansible_facts=dict(baton_status=status, baton_node=node.strip()))


if __name__ == "__main__":
    main()
