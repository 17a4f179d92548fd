- name: Copy the executable
  ansible.builtin.copy:
    src: '{{ _baton_source }}'
    remote_src: '{{ baton_package_on_node }}'
    dest: /usr/local/bin/baton
    owner: root
    group: root
    mode: '0755'
    validate: '%s --version'
  register: _baton_copy
