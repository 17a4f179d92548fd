- name: Run the chassis's tasks
  ansible.builtin.include_tasks: '{{ _baton_chassis_files | first }}'

- name: Run the handlers that are due
  ansible.builtin.meta: flush_handlers

# Only now, so that no old ovn-controller is let loose on a new northd.
- name: Let the new ovn-controller follow
  ansible.builtin.include_role:
    name: baton.ha.chassis_pin
  vars:
    baton_pin_action: "{{ 'unpin' if _baton_chassis_plan.order == 'first' else 'restore' }}"
    baton_pin_release: '{{ _baton_chassis_plan.to }}'

- name: Wait for the databases, which those tasks may have restarted
  baton.ha.status_facts:
    resource: '{{ baton_resource | default(omit) }}'
    executable: '{{ baton_executable | default(omit) }}'
  register: _baton_look
  until: >-
    _baton_look.ansible_facts.baton_status.members | default([])
    | selectattr('node', 'eq', baton_node) | selectattr('role', 'in', ['master', 'backup', 'leader', 'follower'])
    | selectattr('sync', 'in', [none, 'in-sync']) | list | length > 0
  retries: 300
  delay: 2
  when: baton_node is defined

- name: Wait until the batch has caught up # noqa: run-once[task]
  baton.ha.chassis:
    names: "{{ ansible_play_batch | map('extract', hostvars, '_baton_chassis') | flatten }}"
    timeout: "{{ baton_sync_timeout | default('10m') }}"
    resource: '{{ baton_resource | default(omit) }}'
    executable: '{{ baton_executable | default(omit) }}'
  delegate_to: '{{ _baton_central }}'
  run_once: true

# One that does not say its version has proved it now, by catching up while it was pinned.
- name: Give it its own pin again
  ansible.builtin.include_role:
    name: baton.ha.chassis_pin
  vars:
    baton_pin_action: restore
  when: _baton_chassis_plan.order == 'last' and 'saved:' in _baton_pin.stdout | default('')
