- name: Set up OVN's databases under Pacemaker
  hosts: "{{ baton_hosts | default('ovn_dbs') }}"
  become: true
  gather_facts: false
  roles:
    - baton.ha.setup
