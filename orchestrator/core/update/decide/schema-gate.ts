export { findMove, hashReported, isHeldBack } from './installed';
