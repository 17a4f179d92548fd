- name: Show the state of OVN's databases
  hosts: "{{ baton_hosts | default('ovn_dbs') }}"
  become: true
  gather_facts: false
  vars:
    _baton_looks: "{{ ansible_play_hosts | map('extract', hostvars, '_baton_look') | list }}"
    # A node that is cut off from the others has a view of its own.
    _baton_views: >-
      {{ _baton_looks | selectattr('ansible_facts.baton_status', 'defined') | map(attribute='ansible_facts.baton_status')
         | sort(attribute='quorum', reverse=true) }}
    _baton_view: '{{ _baton_views | first }}'
  tasks:
    # One node that answers is enough.
    - name: Read the status
      baton.ha.status_facts:
        resource: '{{ baton_resource | default(omit) }}'
        executable: '{{ baton_executable | default(omit) }}'
      register: _baton_look
      failed_when: false
      ignore_unreachable: true

    - name: Fail if no node can read the cluster
      ansible.builtin.fail:
        msg: '{{ _baton_look.msg }}'
      when: _baton_views | length == 0

    - name: Show the status # noqa: run-once[task]
      ansible.builtin.debug:
        msg:
          health: '{{ _baton_view.health }}'
          master: '{{ _baton_view.master }}'
          members: "{{ _baton_view.members | items2dict(key_name='node', value_name='role') }}"
          problems: '{{ _baton_view.problems }}'
      failed_when: _baton_view.health not in ['healthy'] + (['degraded'] if baton_allow_degraded | default(false) | bool else [])
      run_once: true
