_baton_now: '{{ _baton_look.ansible_facts.baton_status | default({}) }}'
_baton_left: "{{ baton_before_update.left | default([]) | join(', ') }}"
_baton_is_raft: "{{ _baton_now.backend | default('') == 'raft' }}"
_baton_out: "{{ 'The node stays out.' if _baton_is_raft else 'The node stays out, and cannot be promoted.' }}"
_baton_service: >-
  {{ 'The cluster cannot be read from it; see "baton status" on another node.' if not _baton_now
     else 'The other members serve.' if _baton_is_raft and _baton_now.quorum
     else 'There is no majority; see "baton status".' if _baton_is_raft
     else 'The master is on ' ~ _baton_now.master ~ '.' if _baton_now.master
     else 'There is no master; see "baton status".' }}
