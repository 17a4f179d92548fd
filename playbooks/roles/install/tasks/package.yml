- name: Copy the package
  ansible.builtin.copy:
    src: '{{ _baton_source }}'
    remote_src: '{{ baton_package_on_node }}'
    dest: '{{ _baton_cache }}/baton-ha.{{ _baton_kind }}'
    mode: '0644'
  register: _baton_copy

- name: Install the package
  when: not (ansible_check_mode and _baton_copy is changed)
  block:
    - name: Install the .deb
      ansible.builtin.apt:
        deb: '{{ _baton_cache }}/baton-ha.deb'
      when: _baton_kind == 'deb'

    - name: Install the .rpm
      ansible.builtin.dnf:
        name: '{{ _baton_cache }}/baton-ha.rpm'
        disable_gpg_check: '{{ not baton_package_signed | bool }}'
        state: present
      when: _baton_kind == 'rpm'
