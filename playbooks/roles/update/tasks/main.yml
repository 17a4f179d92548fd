- name: Refuse to begin without the update's tasks
  ansible.builtin.fail:
    msg: 'Nothing was changed: baton_update_tasks is {{ baton_update_tasks }}, and there is no such file.'
  when: _baton_task_files | length == 0

- name: Take this node out
  ansible.builtin.import_role:
    name: baton.ha.before_update

- name: Update this node
  block:
    - name: Run the update's tasks
      ansible.builtin.include_tasks: '{{ _baton_task_files | first }}'
      when: baton_update_ready

    - name: Run the handlers that are due
      ansible.builtin.meta: flush_handlers
  rescue:
    - name: Say what is left
      ansible.builtin.include_role:
        name: baton.ha.update_failed

- name: Let this node back
  ansible.builtin.import_role:
    name: baton.ha.after_update
