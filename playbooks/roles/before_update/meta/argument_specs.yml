argument_specs:
  main:
    short_description: Take this node out for its update
    description:
      - Waits for this node's turn, hands the master over if it is here, and keeps this node's member out.
      - Sets C(baton_update_ready). Run the update's tasks only if it is true, and C(baton.ha.after_update)
        either way.
    options:
      baton_update_id:
        type: str
        description: Names the update, such as after the release. A node goes through it only once.
      baton_update_needed:
        type: bool
        description: Whether this node needs the update. A node that a failed run left out is updated regardless.
        default: true
      baton_update_unless:
        type: str
        description: A shell command that changes nothing, and exits 0 if this node is up to date and 1 if it is not.
      baton_update_timeout:
        type: str
        description: How long to wait for this node's turn. By default C(30m).
      baton_update_hold:
        type: str
        description: How long other nodes wait for this one to come back. By default C(1h).
      baton_update_defer:
        type: list
        elements: str
        description: Nodes that are down, by their names in the cluster. The update goes on without them.
      baton_allow_no_backup:
        type: bool
        description: Consents to taking out the last backup that is in sync, as two nodes must.
        default: false
      baton_no_snapshot:
        type: bool
        description: Takes no snapshot before the first node is taken out.
        default: false
      baton_update_strategy_is_free:
        type: bool
        description: Says that hosts do not wait for each other in this play, so that it needs no C(serial).
        default: false
      baton_sync_timeout:
        type: str
        description: How long a stop, a resync or the hand-over may take. By default C(10m).
      baton_exclude_chassis:
        type: list
        elements: str
        description: Chassis to go on without, by name or host name.
      baton_stop_command:
        type: str
        description: On RAFT, what stops this node's member, where no unit of the distribution's runs it.
      baton_start_command:
        type: str
        description: On RAFT, what starts it.
      baton_resource:
        type: str
        description: The resource, if the cluster has several.
      baton_executable:
        type: path
        description: The C(baton) command, if it is neither in C(PATH) nor in C(/usr/local/bin).
