# The tasks that failed may have left Pacemaker stopped on this node.
- name: Read the status
  baton.ha.status_facts:
    resource: '{{ baton_resource | default(omit) }}'
    executable: '{{ baton_executable | default(omit) }}'
  register: _baton_look
  failed_when: false

- name: Stop the update, and leave this node out
  ansible.builtin.fail:
    msg: >-
      The task "{{ ansible_failed_task.name | default('') }}" failed on {{ inventory_hostname }}.
      {{ 'Check mode changed nothing.' if ansible_check_mode else _baton_out }}
      {{ _baton_service }}
      Not yet updated: {{ _baton_left or 'unknown' }}.
      Mend the cause and run the playbook again, or give the update up with "baton update --abort".
