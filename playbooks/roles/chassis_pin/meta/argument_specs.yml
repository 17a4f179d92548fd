argument_specs:
  main:
    short_description: Pin or unpin this host's ovn-controller, or give it its own setting again
    description:
      - The host's own C(ovn-match-northd-version) is kept in Open vSwitch, beside Baton's, until it is restored.
    options:
      baton_pin_action:
        type: str
        choices: [look, pin, unpin, restore]
        description: C(pin), C(unpin), C(restore), or C(look), which changes nothing.
        required: true
      baton_pin_release:
        type: str
        description: Fail, and change nothing, if an ovn-controller older than this release runs, such as C(25.03).
