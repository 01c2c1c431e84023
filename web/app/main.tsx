import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import "../theme.css";
import "./styles/layout.css";
import "./styles/parts.css";
import "./styles/overlays.css";
import "./styles/posts.css";
import "./styles/attachments.css";
import "./styles/composer.css";
import "./styles/screens.css";
import { App } from "./app";
import { applyTheme, storedTheme } from "./theme";

applyTheme(storedTheme());

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
