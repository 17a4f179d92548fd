_baton_cache: /var/cache/baton
# A collection's playbook would not look in the current folder.
_baton_source: >-
  {{ baton_package | realpath if not baton_package_on_node | bool and baton_package is file else baton_package }}
_baton_kind: "{{ {'.deb': 'deb', '.rpm': 'rpm', '.tgz': 'npm'}.get(baton_package | splitext | last, 'executable') }}"
_baton_in_use: '{{ _baton_primitive.rc == 0 }}'
_baton_managed: '(?i)<nvpair (?=[^>]*name="manage_northd")(?=[^>]*value=" *(yes|y|true|on|1) *")'
_baton_runs_northd: >-
  {{ _baton_primitive.stdout is search(_baton_managed) if _baton_in_use | bool else baton_manage_northd | default(true) }}
# Debian's northd is started by ovn-central.
_baton_units: >-
  {{ baton_mask_units | map('regex_replace', '[.]service$', '')
  | reject('in', [] if _baton_runs_northd | bool else ['ovn-northd', 'ovn-central']) | list }}
