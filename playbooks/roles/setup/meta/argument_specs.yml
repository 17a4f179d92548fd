argument_specs:
  main:
    short_description: Create the resource, its VIP and their constraints
    description:
      - Runs C(baton setup) on one node, and waits until the cluster serves.
    options:
      baton_master_ip:
        type: str
        description: The virtual IP that clients connect to. Required, except to add only the controller.
      baton_cidr_netmask:
        type: int
        description: The VIP's prefix length. By default its network's.
      baton_nic:
        type: str
        description: The VIP's interface. By default the one on its network.
      baton_manage_northd:
        type: bool
        description: Whether to run ovn-northd on the master. By default a new resource does.
      baton_parameters:
        type: dict
        description: Any other parameters of the agent.
      baton_vip:
        type: bool
        description: Whether to create the VIP and its constraints.
        default: true
      baton_controller:
        type: bool
        description: Whether to create the controller, which validates locations, takes snapshots and serves metrics.
        default: false
      baton_controller_parameters:
        type: dict
        description: Parameters of the controller.
      baton_setup_wait:
        type: int
        description: About how many seconds to wait for the cluster. With 0 it does not wait.
        default: 120
      baton_resource:
        type: str
        description: The id of the resource, if it is not to be C(ovndb_servers).
      baton_executable:
        type: path
        description: The C(baton) command, if it is neither in C(PATH) nor in C(/usr/local/bin).
