import { createSigner, createVerifier } from "fast-jwt";
import Type, { type Static } from "typebox";
import { Problem } from "../contract/problems.js";
import { Id, SCOPES } from "../contract/schemas.js";
import { checker } from "../contract/validate.js";

export const DEFAULT_TENANT = "default";
export const DEFAULT_TOKEN_SECONDS = 3600;

export type Claims = Static<typeof Claims>;
const Claims = Type.Object({
  sub: Type.Optional(Id),
  exp: Type.Number(),
  tenant: Type.Optional(Id),
  scopes: Type.Optional(Type.Array(Type.Enum(SCOPES))),
});
const checkClaims = checker(Claims, "the token");

export interface TokenRequest {
  /** Without one, the token is a guest's. */
  account?: string | undefined;
  tenant?: string | undefined;
  scopes?: Claims["scopes"];
  expiresIn?: number | undefined;
}

export function signToken(
  serverKey: string,
  { account, tenant, scopes, expiresIn }: TokenRequest,
): { token: string; expiresAt: string } {
  const exp = Math.ceil(Date.now() / 1000) + (expiresIn ?? DEFAULT_TOKEN_SECONDS);
  const claims = checkClaims({ sub: account, exp, tenant: tenant === DEFAULT_TENANT ? undefined : tenant, scopes });
  const token = createSigner({ key: serverKey, algorithm: "HS256" })(claims);
  return { token, expiresAt: new Date(exp * 1000).toISOString() };
}

/** Checks all but the expiry, so that the caller can remember the claims and check that on each use. */
export function tokenReader(serverKeys: readonly string[]): (token: string) => Claims {
  const verifiers = serverKeys.map((key) => createVerifier({ key, algorithms: ["HS256"], ignoreExpiration: true }));
  return (token) => {
    let cause = "";
    for (const verify of verifiers) {
      try {
        const { sub, exp, tenant, scopes } = verify(token);
        return checkClaims({ sub, exp, tenant, scopes });
      } catch (error) {
        if (!cause || (error as { code?: string }).code !== "FAST_JWT_INVALID_SIGNATURE")
          cause = (error as Error).message;
      }
    }
    throw new Problem("unauthorized", `This is neither the server key nor a valid user token. ${cause}`);
  };
}
