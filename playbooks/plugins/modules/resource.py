#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

DOCUMENTATION = r"""
module: resource
short_description: Create the resource for OVN's databases, its VIP and their constraints
description:
  - Runs C(baton setup), which adds what is missing in one change. Run it on one node.
  - It fails, and changes nothing, if something exists with other settings.
version_added: 0.1.0
author: The Baton project
extends_documentation_fragment: baton.ha.baton
options:
  master_ip:
    description: The virtual IP that clients connect to. Without it, only the controller is added.
    type: str
  cidr_netmask:
    description: The VIP's prefix length. By default its network's.
    type: int
  nic:
    description: The VIP's interface. By default the one on its network.
    type: str
  manage_northd:
    description: Whether to run ovn-northd on the master. By default a new resource does.
    type: bool
  parameters:
    description: Any other parameters of the agent.
    type: dict
    default: {}
  vip:
    description: Whether to create the VIP and its constraints.
    type: bool
    default: true
  controller:
    description: Whether to create the controller, which validates locations, takes snapshots and serves metrics.
    type: bool
    default: false
  controller_parameters:
    description: Parameters of the controller.
    type: dict
    default: {}
  resource:
    description: The id of the resource, if it is not to be C(ovndb_servers).
    type: str
"""

EXAMPLES = r"""
- name: Create the resource
  baton.ha.resource:
    master_ip: 192.0.2.100
    parameters:
      inactive_probe_interval: 180000
  run_once: true
"""

RETURN = r"""
resource:
  description: The id of the resource.
  returned: success
  type: str
added:
  description: The ids that were added to the cluster's configuration.
  returned: success
  type: list
  elements: str
"""

from ansible_collections.baton.ha.plugins.module_utils.baton import (
    change_with_baton,
    format_options,
    format_parameters,
    make_module,
    pass_warnings_on,
)

FLAGS = dict(
    master_ip=dict(type="str"),
    cidr_netmask=dict(type="int"),
    nic=dict(type="str"),
    manage_northd=dict(type="bool"),
    controller=dict(type="bool", default=False),
    resource=dict(type="str"),
)


def main():
    module = make_module(
        parameters=dict(type="dict", default={}),
        controller_parameters=dict(type="dict", default={}),
        vip=dict(type="bool", default=True),
        **FLAGS
    )
    words = ["setup", "--yes"] + format_options(module, *FLAGS)
    words += format_parameters(module.params["parameters"])
    words += ["--controller-" + word[2:] for word in format_parameters(module.params["controller_parameters"])]
    if module.params["manage_northd"] is False and "manage_northd" not in module.params["parameters"]:
        words.append("--param=manage_northd=no")
    if not module.params["vip"]:
        words.append("--no-vip")
    _, answer, stderr = change_with_baton(module, words)
    pass_warnings_on(module, stderr)
    module.exit_json(**answer)


if __name__ == "__main__":
    main()
