import { sh } from './steps';

export const codesOf = (state, node) =>
  state.problems.filter((each) => each.node === node).map(({ code }) => code);
export const setAside = (lab, node) => sh(lab, node, 'ls /var/lib/ovn/baton/set-aside 2>/dev/null || true');

/** Drops replication to and from a node, and nothing else. */
export const cut = (lab, node) =>
  sh(
    lab,
    node,
    `nft 'add table inet cut; add chain inet cut in { type filter hook input priority 0; }
          add rule inet cut in tcp dport { 6643, 6644 } drop; add rule inet cut in tcp sport { 6643, 6644 } drop'`,
  );
export const mend = (lab, node) => sh(lab, node, 'nft delete table inet cut');
