argument_specs:
  main:
    short_description: Run a file of tasks on a batch of chassis, and wait until they have caught up
    description:
      - The playbook C(baton.ha.update_deployment) runs it, in the order and the batches that Baton has planned.
      - That playbook also takes every variable of C(baton.ha.update), and C(baton_chassis_batch), which is 10 by default.
    options:
      baton_chassis_tasks:
        type: str
        description:
          The file of tasks that update one chassis's host and restart its ovn-controller, from the folder of the
          playbook or the current one. They must be safe to repeat.
        required: true
      baton_sync_timeout:
        type: str
        description: How long a batch may take to catch up. By default C(10m).
      baton_resource:
        type: str
        description: The resource, if the cluster has several.
      baton_executable:
        type: path
        description: The C(baton) command, if it is neither in C(PATH) nor in C(/usr/local/bin).
