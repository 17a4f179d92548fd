# SPDX-License-Identifier: Apache-2.0


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  executable:
    description: The C(baton) command. A bare name is looked for in C(PATH), and then in C(/usr/local/bin).
    type: path
    default: baton
requirements:
  - Baton, on the node
notes:
  - Supports check mode, in which it changes nothing.
"""
