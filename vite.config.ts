import { existsSync } from "node:fs";
import { join } from "node:path";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

const at = (path: string): string => join(import.meta.dirname, path);
const DEMO = "http://127.0.0.1:4100";

export default defineConfig({
  root: at("web"),
  plugins: [react()],
  resolve: { alias: { "fanline/client": at("src/client/index.ts"), "fanline/react": at("src/react/index.ts") } },
  build: {
    outDir: at("dist/web"),
    emptyOutDir: true,
    // The Content-Security-Policy refuses `data:` URLs.
    assetsInlineLimit: 0,
    license: { fileName: "licenses.md" },
    rolldownOptions: { input: ["web/index.html", "web/console/index.html"].map(at).filter(existsSync) },
  },
  // `npx vite` serves the pages with hot reloading, in front of a running `fanline demo`.
  server: { proxy: Object.fromEntries(["/v1", "/demo"].map((path) => [path, { target: DEMO, changeOrigin: false }])) },
});
