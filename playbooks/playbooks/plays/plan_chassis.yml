- name: Plan the update of the chassis
  hosts: "baton_line_{{ baton_hosts | default('ovn_dbs') | hash }}[0]"
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Ask for the order and the batches
      baton.ha.chassis:
        plan: true
        chassis_batch: '{{ baton_chassis_batch | default(omit) }}'
        exclude_chassis: '{{ baton_exclude_chassis | default(omit) }}'
        resource: '{{ baton_resource | default(omit) }}'
        executable: '{{ baton_executable | default(omit) }}'
      register: _baton_planned

    - name: Find each planned host in the inventory
      ansible.builtin.set_fact:
        _baton_found: >-
          {%- set known = {} -%}
          {%- for host in groups.all if hostvars[host]._baton_names is defined -%}
          {%- set _ = known.update(dict.fromkeys(hostvars[host]._baton_names, host)) -%}
          {%- endfor -%}
          {%- set found = [] -%}
          {%- for each in _baton_planned.batches | flatten(levels=1) -%}
          {%- set _ = found.append(dict(each, host=known.get(each.chassis[0], known.get(each.hostname, '')))) -%}
          {%- endfor -%}
          {{ found }}

    - name: Refuse a chassis that the inventory lacks
      ansible.builtin.fail:
        msg: >-
          No host in this run has the chassis on {{ _baton_lacking | map(attribute='hostname') | join(', ') }}.
          Add it to the inventory, or to baton_exclude_chassis.
      vars:
        _baton_lacking: "{{ _baton_found | rejectattr('host') | list }}"
      when: _baton_lacking | length > 0

    # A group keeps its hosts in the order in which they were added, so the batches are cut from it by their sizes.
    - name: Line the chassis up
      ansible.builtin.add_host:
        name: '{{ item.host }}'
        groups: baton_chassis_line
        _baton_chassis: '{{ item.chassis }}'
        _baton_central: '{{ inventory_hostname }}'
        _baton_chassis_plan:
          order: '{{ _baton_planned.order }}'
          to: "{{ _baton_planned.to | default('', true) }}"
      loop: '{{ _baton_found }}'
      loop_control:
        label: '{{ item.host }}'
      changed_when: false
      when: _baton_is_final | default(false)

    - name: Note the order and the batches' sizes
      ansible.builtin.set_fact:
        _baton_chassis_order: '{{ _baton_planned.order }}'
        _baton_chassis_sizes: "{{ _baton_planned.batches | map('length') | list or [1] }}"
      delegate_to: localhost
      delegate_facts: true
