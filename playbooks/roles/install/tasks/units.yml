# They run ovn-ctl on the same files, and an upgrade of OVN's package restarts them.

# In the file, since Pacemaker may be stopped.
- name: Look whether the cluster runs OVN's databases already
  ansible.builtin.command:
    argv: [cibadmin, --query, --xpath, "//primitive[@type='ovndb-servers']"]
  environment:
    CIB_file: /var/lib/pacemaker/cib/cib.xml
  register: _baton_primitive
  check_mode: false
  changed_when: false
  failed_when: false

# An alias cannot be masked, and is masked with its unit. An image that is being built has no systemd to name that unit.
- name: Ask systemd which units are not masked # noqa: command-instead-of-module
  ansible.builtin.shell: |
    for unit in {{ _baton_units | map('quote') | join(' ') }}; do
      real=$(systemctl show --property=Id --value "$unit.service")
      case $(systemctl is-enabled "${real:=$unit.service}") in masked) ;; alias) ;; *) echo "$real" ;; esac
    done
  register: _baton_unmasked
  check_mode: false
  changed_when: ansible_check_mode and _baton_unmasked.stdout_lines | length > 0

# The servers of a cluster that runs may be in a unit's cgroup, and would be stopped with it.
- name: Mask them
  ansible.builtin.command:
    argv: "{{ ['systemctl', 'mask'] + ([] if _baton_in_use | bool else ['--now']) + _baton_unmasked.stdout_lines | unique }}"
  changed_when: true
  when: _baton_unmasked.stdout_lines | length > 0
