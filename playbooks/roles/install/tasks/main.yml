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

# ansible.builtin.systemd asks a running systemd, which an image that is being built lacks.
- name: Look which of OVN's units are masked
  ansible.builtin.command:
    argv: "{{ ['realpath', '--canonicalize-missing'] + _baton_units | map('regex_replace', '^(.+)$', '/etc/systemd/system/\\1.service') | list }}"
  register: _baton_links
  check_mode: false
  changed_when: ansible_check_mode and _baton_links.stdout_lines | reject('eq', '/dev/null') | list | length > 0
  when: _baton_units | length > 0

# They run ovn-ctl on the same files, and an upgrade of OVN's package restarts them.
- name: Mask OVN's units
  ansible.builtin.command:
    argv: "{{ ['systemctl', 'mask', '--now'] + _baton_unmasked }}"
  changed_when: true
  when: _baton_unmasked | length > 0
