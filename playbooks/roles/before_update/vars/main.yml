_baton_needed: '{{ baton_update_needed | bool and _baton_unless.rc | default(1) != 0 }}'
# A run that failed may have got far enough to satisfy the site's check. Its node still needs all the tasks.
_baton_begun: >-
  {{ (baton_status.problems | selectattr('code', 'eq', 'kept-out') | list
      + baton_status['update'].nodes | default([]) | rejectattr('state', 'in', ['waiting', 'pending', 'done']) | list)
     | map(attribute='node') | list }}
