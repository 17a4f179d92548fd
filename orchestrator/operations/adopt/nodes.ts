export { NODE_COMMAND } from './options';
