#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

DOCUMENTATION = r"""
module: agents
short_description: Put Baton's resource agents where Pacemaker finds them
description:
  - Runs C(baton install-agents), which leaves alone what is up to date and restarts nothing.
version_added: 0.1.0
author: The Baton project
extends_documentation_fragment: baton.ha.baton
options:
  ocf_root:
    description: The root of the OCF tree, if it is not C(/usr/lib/ocf).
    type: path
"""

EXAMPLES = r"""
- name: Install the agents
  baton.ha.agents:
"""

RETURN = r"""
agents:
  description: For each agent, its name (C(agent)), its C(file), and whether it C(changed).
  returned: success
  type: list
  elements: dict
"""

from ansible_collections.baton.ha.plugins.module_utils.baton import change_with_baton, format_options, make_module


def main():
    module = make_module(ocf_root=dict(type="path"))
    _, answer, _ = change_with_baton(module, ["install-agents"] + format_options(module, "ocf_root"))
    module.exit_json(**answer)


if __name__ == "__main__":
    main()
