/** Real servers for tests and benchmarks. Set FANLINE_TEST_PATH to a list of folders to use other builds. */
export * from "./postgres-servers.js";
export { eventually, findProgram, freePort, type Server } from "./processes.js";
export * from "./redis-servers.js";
