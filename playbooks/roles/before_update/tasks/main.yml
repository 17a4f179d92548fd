- name: Refuse to run on several hosts in lockstep
  ansible.builtin.fail:
    msg: >-
      Nothing was changed: this play needs "serial: 1". In lockstep, the node that is out would wait for the nodes
      that wait for it. With "strategy: free", set baton_update_strategy_is_free instead.
  when: ansible_play_batch | length > 1 and not baton_update_strategy_is_free | bool

- name: Forget an earlier update of this run
  ansible.builtin.set_fact:
    baton_update_ready: false
    baton_after_update: {}

- name: Check whether this node is up to date # noqa: command-instead-of-shell
  ansible.builtin.shell:
    cmd: '{{ baton_update_unless }}'
  register: _baton_unless
  check_mode: false
  changed_when: false
  failed_when: _baton_unless.rc not in [0, 1]
  when: baton_update_unless is defined

- name: Look whether an earlier run left this node out
  baton.ha.status_facts:
    resource: '{{ baton_resource | default(omit) }}'
    executable: '{{ baton_executable | default(omit) }}'
  when: not _baton_needed | bool

- name: Take this node out
  baton.ha.hook:
    name: before-update
    id: '{{ baton_update_id | default(omit) }}'
    timeout: '{{ baton_update_timeout | default(omit) }}'
    hold: '{{ baton_update_hold | default(omit) }}'
    defer: '{{ baton_update_defer | default(omit) }}'
    sync_timeout: '{{ baton_sync_timeout | default(omit) }}'
    exclude_chassis: '{{ baton_exclude_chassis | default(omit) }}'
    stop_command: '{{ baton_stop_command | default(omit) }}'
    start_command: '{{ baton_start_command | default(omit) }}'
    no_snapshot: '{{ baton_no_snapshot | default(omit) }}'
    allow_no_backup: '{{ baton_allow_no_backup | default(omit) }}'
    resource: '{{ baton_resource | default(omit) }}'
    executable: '{{ baton_executable | default(omit) }}'
  register: baton_before_update
  when: _baton_needed | bool or baton_node in _baton_begun

- name: Show how this node was taken out
  ansible.builtin.debug:
    msg: '{{ baton_before_update.report }}'
  when: baton_before_update.report is defined

- name: Note whether the update's tasks are to run
  ansible.builtin.set_fact:
    baton_update_ready: "{{ baton_before_update.outcome | default('') == 'ready' }}"
    _baton_skip: '{{ baton_before_update.outcome is undefined }}'
