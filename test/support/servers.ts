/** Real servers for tests and benchmarks. Set FANLINE_TEST_PATH to a list of folders to use other builds. */
export * from "./postgres-servers.ts";
export { eventually, findProgram, freePort, type Server } from "./processes.ts";
export * from "./redis-servers.ts";
