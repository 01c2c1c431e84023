import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import react from "@vitejs/plugin-react";
import { defineConfig, type Plugin } from "vite";

const at = (path: string): string => join(import.meta.dirname, path);
const DEMO = "http://127.0.0.1:4100";

/** `build.license` covers only what scripts import. */
const fontLicence: Plugin = {
  name: "font-licence",
  generateBundle() {
    const source = readFileSync(at("node_modules/@fontsource-variable/inter/LICENSE"));
    this.emitFile({ type: "asset", fileName: "font-license.txt", source });
  },
};

export default defineConfig({
  root: at("web"),
  plugins: [react(), fontLicence],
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
