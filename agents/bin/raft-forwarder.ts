import { forwarder } from '../profiles/raft-forwarder/agent';
import { runAgent } from '../ocf/run-agent';

runAgent(forwarder);
