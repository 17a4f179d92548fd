# Format 1, as released. Never edit this file: every later Baton must read it as the test says.
format: 1
resource: ovndb_servers
via: n1
ssh-user: admin
sudo: true
update:
  run: |
    apt-get update
    apt-get install -y --only-upgrade ovn-central ovn-common
  health-command: ovn-nbctl --db=tcp:192.0.2.100:6641 show
  order: [n3, n2, n1]
  timeout: 45m
  sync-timeout: 90
  pause-before-master: true
  reboot: true
  private-command: false
  log-dir: /var/log/baton/updates
rollback:
  run: apt-get install -y --allow-downgrades ovn-central=23.03.1-1
switchover:
  timeout: 2m
