- name: Install Baton
  hosts: "{{ baton_hosts | default('ovn_dbs') }}"
  become: true
  gather_facts: false
  roles:
    - baton.ha.install
