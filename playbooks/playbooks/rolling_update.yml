- name: Line the nodes up
  ansible.builtin.import_playbook: plays/line_up.yml

- name: Update one node at a time
  hosts: "baton_line_{{ baton_hosts | default('ovn_dbs') | hash }}"
  become: true
  serial: 1
  roles:
    - baton.ha.update
