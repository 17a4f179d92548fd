argument_specs:
  main:
    short_description: Let this node back after its update
    description:
      - Runs the handlers that are due, lets the member back, and waits until it is in sync.
      - Never run it after a task of the update has failed, since it makes the node promotable.
    options:
      baton_update_timeout:
        type: str
        description: How long to wait for this node's turn. By default C(30m).
      baton_sync_timeout:
        type: str
        description: How long a stop, a resync or the hand-over may take. By default C(10m).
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
