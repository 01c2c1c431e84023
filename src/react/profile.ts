import type { UseMutationResult } from "@tanstack/react-query";
import type { Account, AccountInput, Data } from "../client/index.js";
import { useFanline } from "./provider.js";
import { useWrite } from "./write.js";

/** Updates the viewer's own account. A user token needs the `profile` scope. */
export function useUpdateProfile<A = Data>(): UseMutationResult<Account<A>, Error, AccountInput<A>> {
  const { client, cache } = useFanline();
  return useWrite("profile", async (input) => {
    const id = await client.viewerId();
    if (id === null) throw new Error("A guest has no profile.");
    const saved = await client.accounts.put(id, input as AccountInput);
    const author = { id, name: saved.name, kind: saved.kind, private: saved.private, data: saved.data };
    // A row may hold more than the account, as a reactor's does.
    cache.changeAccount(id, (shown) => ({ ...shown, ...saved }));
    cache.changePosts((post) => (post.author.id === id ? { ...post, author } : post));
    cache.reload(["accounts", "requests"]);
    return saved as Account<A>;
  });
}
