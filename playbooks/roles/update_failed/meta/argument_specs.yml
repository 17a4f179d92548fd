argument_specs:
  main:
    short_description: Say what a failed update has left, and fail
    description:
      - For the C(rescue) section around the update's tasks. It changes nothing, so the node stays out.
    options:
      baton_resource:
        type: str
        description: The resource, if the cluster has several.
      baton_executable:
        type: path
        description: The C(baton) command, if it is neither in C(PATH) nor in C(/usr/local/bin).
