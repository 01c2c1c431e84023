export { SetupError } from "./core/settings.js";
export type { TokenRequest } from "./core/tokens.js";
export { createFanline, type Fanline, type FanlineOptions } from "./server.js";
