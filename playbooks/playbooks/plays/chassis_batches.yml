- name: Update the chassis, a batch at a time
  hosts: "{{ 'baton_chassis_line' if hostvars.localhost._baton_chassis_order | default('') == _baton_turn | default('first') else '!all' }}"
  become: true
  serial: '{{ hostvars.localhost._baton_chassis_sizes | default([1]) }}'
  any_errors_fatal: true
  roles:
    - baton.ha.update_chassis
