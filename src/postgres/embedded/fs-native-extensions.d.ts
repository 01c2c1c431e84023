declare module "fs-native-extensions" {
  /** The lock lasts until the descriptor is closed, or its process dies. */
  export function tryLock(descriptor: number, options?: { shared?: boolean }): boolean;
}
