_baton_passed_nodes: >-
  {{ ansible_play_hosts | map('extract', hostvars) | selectattr('baton_after_update.node', 'defined')
     | map(attribute='baton_after_update.node') | list }}
