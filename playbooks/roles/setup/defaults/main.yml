baton_setup_wait: 120
