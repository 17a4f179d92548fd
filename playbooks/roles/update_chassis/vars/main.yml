_baton_chassis_files: >-
  {{ [[playbook_dir, baton_chassis_tasks] | path_join, baton_chassis_tasks | realpath] | select('file') | list }}
