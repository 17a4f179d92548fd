argument_specs:
  main:
    short_description: Install Baton and its agents, and mask OVN's own units
    description:
      - It restarts nothing that Pacemaker runs, so it also upgrades Baton under a running cluster.
    options:
      baton_package:
        type: str
        description:
          A C(.deb), an C(.rpm), npm's C(.tgz), or else the bare executable. Without it, Baton must be
          installed already.
      baton_package_on_node:
        type: bool
        description: Whether that file is on the node, and not on the control machine.
        default: false
      baton_package_signed:
        type: bool
        description: Whether dnf is to require a signature on the C(.rpm).
        default: false
      baton_mask_units:
        type: list
        description: The systemd services to mask, and to stop unless the cluster runs the databases already.
        elements: str
        default:
          - ovn-central
          - ovn-northd
          - ovn-ovsdb-server-nb
          - ovn-ovsdb-server-sb
          - ovn-nb-ovsdb
          - ovn-sb-ovsdb
          - ovn-db@nb
          - ovn-db@sb
      baton_manage_northd:
        type: bool
        description:
          With false, C(ovn-northd) and C(ovn-central) are left alone, for a site that runs northd itself. Where
          the resource exists, its C(manage_northd) decides.
      baton_executable:
        type: path
        description: The C(baton) command, if it is neither in C(PATH) nor in C(/usr/local/bin).
