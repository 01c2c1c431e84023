import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import "uplot/dist/uPlot.min.css";
import "../theme.css";
import "../app/styles/parts.css";
import "./styles/frame.css";
import "./styles/charts.css";
import "./styles/lists.css";
import { applyTheme, storedTheme } from "../app/theme";
import { Console } from "./console";

applyTheme(storedTheme());

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <Console />
  </StrictMode>,
);
