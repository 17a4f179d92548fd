- name: Find the chassis in the inventory
  hosts: "{{ baton_chassis_hosts | default('ovn_chassis') }}"
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Refuse to begin without the chassis's tasks
      ansible.builtin.fail:
        msg: 'Nothing was changed: baton_chassis_tasks is {{ baton_chassis_tasks }}, and there is no such file.'
      when: >-
        [[playbook_dir, baton_chassis_tasks] | path_join, baton_chassis_tasks | realpath] | select('file') | list | length == 0

    - name: Ask which chassis this host runs
      ansible.builtin.include_role:
        name: baton.ha.chassis_pin
      vars:
        baton_pin_action: look

    # Where Open vSwitch is out of reach, the inventory's name must be the chassis's host name.
    - name: Note their names
      ansible.builtin.set_fact:
        _baton_names: >-
          {{ _baton_pin.stdout_lines | select('match', 'id:.') | map('regex_replace', '^id:', '') | list or [inventory_hostname] }}

- name: Line the nodes up
  ansible.builtin.import_playbook: plays/line_up.yml

- name: Check the chassis
  ansible.builtin.import_playbook: plays/plan_chassis.yml

- name: Update the first node, which shows the new release
  hosts: "baton_line_{{ baton_hosts | default('ovn_dbs') | hash }}[0]"
  become: true
  any_errors_fatal: true
  roles:
    - baton.ha.update
  tasks:
    # On RAFT, any change of leader could make it the active one. The other nodes' hooks resume it when it may serve.
    - name: Pause its northd until the chassis are ready for it
      ansible.builtin.command: ovn-appctl -T 10 -t ovn-northd pause
      changed_when: true
      when: >-
        baton_after_update.left | default([]) | length > 0 and baton_status.backend | default('') == 'raft'
        and baton_status.members | selectattr('node', 'eq', baton_node) | selectattr('running.northd') | list | length > 0

- name: Plan the chassis for that release
  ansible.builtin.import_playbook: plays/plan_chassis.yml
  vars:
    _baton_is_final: true

- name: Pin the chassis, if they go last
  hosts: "{{ 'baton_chassis_line' if hostvars.localhost._baton_chassis_order | default('') == 'last' else '!all' }}"
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles:
    - role: baton.ha.chassis_pin
      baton_pin_action: pin

- name: Update the chassis, if they go first
  ansible.builtin.import_playbook: plays/chassis_batches.yml
  vars:
    _baton_turn: first

- name: Update the other nodes, one at a time
  hosts: "baton_line_{{ baton_hosts | default('ovn_dbs') | hash }}[1:]"
  become: true
  serial: 1
  roles:
    - baton.ha.update

- name: Update the chassis, if they go last
  ansible.builtin.import_playbook: plays/chassis_batches.yml
  vars:
    _baton_turn: last

- name: Give the chassis their own pins again, and check that they follow
  hosts: baton_chassis_line
  become: true
  gather_facts: false
  roles:
    - role: baton.ha.chassis_pin
      baton_pin_action: restore
  tasks:
    - name: Check that every chassis follows # noqa: run-once[task]
      baton.ha.chassis:
        names: "{{ ansible_play_hosts | map('extract', hostvars, '_baton_chassis') | flatten }}"
        timeout: "{{ baton_sync_timeout | default('10m') }}"
        resource: '{{ baton_resource | default(omit) }}'
        executable: '{{ baton_executable | default(omit) }}'
      delegate_to: '{{ _baton_central }}'
      run_once: true
