export { appendPosition as stampFile, verifyLoads as proveFile } from './position';
