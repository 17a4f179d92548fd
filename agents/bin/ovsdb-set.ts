import { runAgent } from '../ocf/run-agent';
import { ovsdbSet } from '../profiles/ovsdb-set/agent';

runAgent(ovsdbSet);
