#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

DOCUMENTATION = r"""
module: chassis
short_description: Wait until chassis have caught up, or plan their update
description:
  - Runs C(baton chassis) on a central node. It raises C(nb_cfg) once to ask, except in check mode.
  - With I(names), it fails unless each of them has caught up.
version_added: 0.2.0
author: The Baton project
extends_documentation_fragment: baton.ha.baton
options:
  names:
    description: Only these chassis, by name or host name.
    type: list
    elements: str
    default: []
  timeout:
    description: How long to wait for the answers, such as C(10m).
    type: str
  plan:
    description: Gives the order and the batches for the newest release on a central node, and asks nothing.
    type: bool
    default: false
  chassis_batch:
    description: With I(plan). How many hosts are updated together.
    type: int
  exclude_chassis:
    description: With I(plan). Chassis to leave out, by name or host name.
    type: list
    elements: str
  resource:
    description: The resource, if the cluster has several.
    type: str
"""

EXAMPLES = r"""
- name: Wait until this host's chassis has caught up
  baton.ha.chassis:
    names: ["{{ ansible_fqdn }}"]
    timeout: 10m
  delegate_to: "{{ groups.ovn_dbs | first }}"
"""

RETURN = r"""
chassis:
  description: Each chassis, as C(baton chassis --json) prints it.
  returned: without I(plan)
  type: list
  elements: dict
order:
  description: Whether the chassis go C(first), or C(last) and pinned until then.
  returned: with I(plan)
  type: str
to:
  description: The release that they are to get.
  returned: with I(plan)
  type: str
batches:
  description: Lists of hosts, each with its C(hostname) and the names of its C(chassis). The first is the canary.
  returned: with I(plan)
  type: list
  elements: list
"""

from ansible_collections.baton.ha.plugins.module_utils.baton import (
    ask_baton,
    format_options,
    make_module,
    pass_warnings_on,
)

FLAGS = dict(
    timeout=dict(type="str"),
    plan=dict(type="bool", default=False),
    chassis_batch=dict(type="int"),
    exclude_chassis=dict(type="list", elements="str"),
    resource=dict(type="str"),
)


def main():
    module = make_module(names=dict(type="list", elements="str", default=[]), **FLAGS)
    names = module.params["names"]
    words = ["chassis"] + format_options(module, *FLAGS) + (["--no-ask"] if module.check_mode else [])
    rc, answer, stderr = ask_baton(module, words, names)
    pass_warnings_on(module, stderr)
    if names and not module.check_mode:
        late = answer["missing"] + [each["name"] for each in answer["chassis"] if not each["caughtUp"]]
        if late:
            module.fail_json(msg="These chassis have not caught up: %s" % ", ".join(late), rc=rc, **answer)
    module.exit_json(changed=False, **answer)


if __name__ == "__main__":
    main()
