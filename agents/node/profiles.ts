// What the orchestrator may know of the agents without asking a node.
export { MEMBER_ACTIONS } from '../member/advice';
export type { AgentDescription } from '../ocf/agent';
export { formatLauncher } from '../ocf/launcher';
export { CONTROLLER } from '../profiles/controller/description';
export { FORWARDER } from '../profiles/raft-forwarder/description';
export { OVNDB_SERVERS } from '../profiles/ovndb-servers/description';
export { specifyOvn } from '../profiles/ovndb-servers/spec';
export { OVSDB_SET } from '../profiles/ovsdb-set/description';
export { specifySet } from '../profiles/ovsdb-set/spec';
