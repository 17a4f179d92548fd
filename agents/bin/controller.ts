import { controller } from '../profiles/controller/agent';
import { runAgent } from '../ocf/run-agent';

runAgent(controller);
