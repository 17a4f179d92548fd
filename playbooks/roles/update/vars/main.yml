_baton_task_files: >-
  {{ [[playbook_dir, baton_update_tasks] | path_join, baton_update_tasks | realpath] | select('file') | list }}
