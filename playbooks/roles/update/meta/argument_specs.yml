argument_specs:
  main:
    short_description: Run a file of tasks while this node is out
    description:
      - Runs C(baton.ha.before_update), the tasks and C(baton.ha.after_update), or C(baton.ha.update_failed)
        if a task fails.
      - It also takes every variable of C(baton.ha.before_update).
    options:
      baton_update_tasks:
        type: str
        description:
          The file of tasks that update one node, from the folder of the playbook or the current one. They
          must be safe to repeat.
        required: true
