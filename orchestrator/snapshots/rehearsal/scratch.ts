export { freeBytes } from '../files/scratch';
