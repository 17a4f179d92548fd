import { runAgent } from '../ocf/run-agent';
import { ovndbServers } from '../ovndb-servers';

runAgent(ovndbServers);
