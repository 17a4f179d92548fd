_baton_now: '{{ _baton_look.ansible_facts.baton_status | default({}) }}'
_baton_left: "{{ baton_before_update.left | default([]) | join(', ') }}"
_baton_service: >-
  {{ 'The cluster cannot be read from it; see "baton status" on another node.' if not _baton_now
     else 'The master is on ' ~ _baton_now.master ~ '.' if _baton_now.master
     else 'There is no master; see "baton status".' }}
