export { adopt as adoptBundle } from '../adopt';
