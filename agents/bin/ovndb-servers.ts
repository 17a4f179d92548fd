import { runAgent } from '../ocf/run-agent';
import { ovndbServers } from '../profiles/ovndb-servers/agent';

runAgent(ovndbServers);
