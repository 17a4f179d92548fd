// What in the configuration holds a resource back, so that a mend can undo just that.

/** A setting whose value stops Pacemaker from running or managing something. */
export interface BlockingSetting {
  name: 'maintenance-mode' | 'stop-all-resources' | 'maintenance' | 'is-managed' | 'target-role' | 'standby';
  /** `defaults` is rsc_defaults, and `reboot` a node's transient attributes. */
  scope: 'cluster' | 'defaults' | 'resource' | 'node' | 'reboot';
  /** The node or the resource that has it; otherwise the resource that it bears on. */
  owner: string;
  /** Its id, where the owner has several sets of settings. pcs changes only one of them. */
  pair?: string;
}

export interface MendFacts {
  /** Those of the databases' resource, and of the nodes. */
  blocking: BlockingSetting[];
  vip?: { blocking: BlockingSetting[]; colocated: boolean; failure?: string };
  /** As this cluster's pcs spells the master's role. */
  promoted: string;
  /** The cluster has other resources that `baton` could mean. */
  ambiguous: boolean;
}
