- name: 'See to the pin of ovn-controller: {{ baton_pin_action }}'
  ansible.builtin.command:
    argv: [sh, -s, --, '{{ baton_pin_action }}', "{{ baton_pin_release | default('', true) }}"]
    stdin: "{{ lookup('ansible.builtin.file', 'pin.sh') }}"
  register: _baton_pin
  changed_when: "'changed:' in _baton_pin.stdout | default('')"
  check_mode: "{{ ansible_check_mode and baton_pin_action != 'look' }}"
