_baton_cache: /var/cache/baton
# A collection's playbook would not look in the current folder.
_baton_source: >-
  {{ baton_package | realpath if not baton_package_on_node | bool and baton_package is file else baton_package }}
_baton_kind: "{{ {'.deb': 'deb', '.rpm': 'rpm', '.tgz': 'npm'}.get(baton_package | splitext | last, 'executable') }}"
_baton_units: "{{ baton_mask_units | map('regex_replace', '[.]service$', '') | list }}"
_baton_unmasked: >-
  {{ _baton_units | zip(_baton_links.stdout_lines | default([])) | rejectattr('1', 'eq', '/dev/null') | map('first') | list }}
