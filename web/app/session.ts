import type { Author } from "fanline/client";
import { useViewer } from "fanline/react";
import { createContext, useContext } from "react";

export interface Session {
  viewerId: string;
  signOut(): void;
}

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  return useContext(SessionContext) as Session;
}

/** Enough to show the viewer by, also before their account has arrived. */
export function useViewerLabel(): Pick<Author, "id" | "name"> {
  const { viewerId } = useSession();
  return useViewer().data ?? { id: viewerId, name: null };
}
