# npm cannot say whether it would change anything. installed.tgz is the last tarball that it installed in full.
- name: Compare the tarball with the one that is installed
  ansible.builtin.copy:
    src: '{{ _baton_source }}'
    remote_src: '{{ baton_package_on_node }}'
    dest: '{{ _baton_cache }}/installed.tgz'
    mode: '0644'
  check_mode: true
  diff: false
  register: _baton_copy

- name: Install the tarball
  when: _baton_copy is changed and not ansible_check_mode
  block:
    - name: Copy the tarball
      ansible.builtin.copy:
        src: '{{ _baton_source }}'
        remote_src: '{{ baton_package_on_node }}'
        dest: '{{ _baton_cache }}/baton-ha.tgz'
        mode: '0644'

    - name: Run npm
      ansible.builtin.shell: >-
        umask 022 && rm -f installed.tgz && npm install --global --no-audit --no-fund ./baton-ha.tgz &&
        mv baton-ha.tgz installed.tgz
      args:
        chdir: '{{ _baton_cache }}'
      changed_when: true
