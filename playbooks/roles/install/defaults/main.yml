baton_package_on_node: false
baton_package_signed: false
baton_mask_units:
  - ovn-central
  - ovn-northd
  - ovn-ovsdb-server-nb
  - ovn-ovsdb-server-sb
  - ovn-nb-ovsdb
  - ovn-sb-ovsdb
  - ovn-db@nb
  - ovn-db@sb
