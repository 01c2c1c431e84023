import type { ReactNode } from "react";
import { Suggestions, Topics } from "../accounts/suggestions";
import { Screen } from "../ui/screen";

export function Explore(): ReactNode {
  return (
    <Screen title="Explore">
      <section className="section">
        <h2>Topics</h2>
        <Topics />
      </section>
      <section className="section">
        <h2>Who to follow</h2>
        <Suggestions />
      </section>
    </Screen>
  );
}
