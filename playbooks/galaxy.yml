namespace: baton
name: ha
version: 0.2.0
readme: README.md
authors:
  - The Baton project
description: Install Baton, and update OVN's databases under Pacemaker one node at a time, losing nothing
license:
  - Apache-2.0
repository: ''
tags:
  - database
  - networking
  - ovn
  - pacemaker
build_ignore:
  - .ansible-lint
