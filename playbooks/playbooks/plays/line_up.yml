- name: Choose the order of the update
  hosts: "{{ baton_hosts | default('ovn_dbs') }}"
  become: true
  gather_facts: false
  any_errors_fatal: true
  vars:
    _baton_order: "{{ baton_update_order | default('baton') }}"
    _baton_host_of: "{{ dict(ansible_play_hosts | map('extract', hostvars, 'baton_node') | zip(ansible_play_hosts)) }}"
    # In either order, a node that is out goes first: every other one would wait for it.
    _baton_begun: >-
      {{ (baton_status.problems | selectattr('code', 'eq', 'kept-out') | list
          + baton_status['update'].nodes | default([]) | rejectattr('state', 'in', ['waiting', 'pending', 'done']) | list)
         | map(attribute='node') | list }}
    _baton_first: "{{ baton_status.updateOrder if _baton_order == 'baton' else _baton_begun }}"
  tasks:
    - name: Refuse an order that there is not
      ansible.builtin.fail:
        msg: 'Nothing was changed: baton_update_order is baton or inventory, not {{ _baton_order }}.'
      when: _baton_order not in ['baton', 'inventory']

    - name: Read the status
      baton.ha.status_facts:
        resource: '{{ baton_resource | default(omit) }}'
        executable: '{{ baton_executable | default(omit) }}'

    # A group keeps its hosts in the order in which they were added.
    - name: Line the hosts up
      ansible.builtin.add_host:
        name: '{{ item }}'
        groups: "baton_line_{{ baton_hosts | default('ovn_dbs') | hash }}"
      loop: "{{ (_baton_first | select('in', _baton_host_of) | map('extract', _baton_host_of) | list + ansible_play_hosts) | unique }}"
      changed_when: false
