_baton_now: '{{ _baton_look.ansible_facts.baton_status | default({}) }}'
_baton_left: "{{ baton_before_update.left | default([]) | join(', ') }}"
