- name: Make a folder for the package
  ansible.builtin.file:
    path: '{{ _baton_cache }}'
    state: directory
    mode: '0755'
  when: baton_package is defined and _baton_kind != 'executable'

- name: Install Baton
  ansible.builtin.include_tasks: "{{ 'package' if _baton_kind in ['deb', 'rpm'] else _baton_kind }}.yml"
  when: baton_package is defined

# In check mode, the baton that would answer is not there yet.
- name: Install the agents
  baton.ha.agents:
    executable: '{{ baton_executable | default(omit) }}'
  when: not (ansible_check_mode and _baton_copy | default({}) is changed)

- name: Mask OVN's own units
  ansible.builtin.include_tasks: units.yml
  when: baton_mask_units | length > 0
