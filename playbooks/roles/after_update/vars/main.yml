_baton_skipped_nodes: >-
  {{ ansible_play_hosts_all | map('extract', hostvars) | selectattr('_baton_skipped_node', 'defined')
     | map(attribute='_baton_skipped_node') | list }}
