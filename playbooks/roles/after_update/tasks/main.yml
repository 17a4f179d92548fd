# A handler that is still to run is part of the node's update, and may yet fail.
- name: Run the handlers that are due
  ansible.builtin.meta: flush_handlers

- name: Let this node back
  baton.ha.hook:
    name: after-update
    skip: '{{ _baton_skip | default(false) }}'
    timeout: '{{ baton_update_timeout | default(omit) }}'
    sync_timeout: '{{ baton_sync_timeout | default(omit) }}'
    stop_command: '{{ baton_stop_command | default(omit) }}'
    start_command: '{{ baton_start_command | default(omit) }}'
    resource: '{{ baton_resource | default(omit) }}'
    executable: '{{ baton_executable | default(omit) }}'
  register: baton_after_update

- name: Show what has changed on this node
  ansible.builtin.debug:
    msg: '{{ baton_after_update.report }}'

# When their turn came, this update had not begun, so it would wait for them for ever.
- name: Mark the earlier nodes that needed no update
  baton.ha.hook:
    name: after-update
    skip: true
    node: '{{ _baton_earlier }}'
    timeout: '{{ baton_update_timeout | default(omit) }}'
    sync_timeout: '{{ baton_sync_timeout | default(omit) }}'
    stop_command: '{{ baton_stop_command | default(omit) }}'
    start_command: '{{ baton_start_command | default(omit) }}'
    resource: '{{ baton_resource | default(omit) }}'
    executable: '{{ baton_executable | default(omit) }}'
  loop: '{{ baton_after_update.left | intersect(_baton_passed_nodes) }}'
  loop_control:
    loop_var: _baton_earlier
  when: baton_update_ready | default(false)
