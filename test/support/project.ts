/** A user's project in a folder of its own, which borrows its packages from this one, so that it needs no network. */
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";

export const ROOT = join(import.meta.dirname, "../..");

/** The blocks of code in a page of the manual. */
export function codeOf(page: string) {
  const blocks = readFileSync(join(ROOT, "docs", page), "utf8").matchAll(/^```tsx?\n(.*?)^```/gms);
  return [...blocks].map(([, code]) => code).join("\n");
}

export function createProject(compilerOptions: object) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "fanline-project-")));
  function place(name: string) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    return join(dir, name);
  }

  const project = {
    dir,
    write: (name: string, text: string) => writeFileSync(place(name), text),
    borrow: (name: string, from = join(ROOT, "node_modules", name)) => symlinkSync(from, place(`node_modules/${name}`)),
    remove: () => rmSync(dir, { recursive: true }),

    /** Gives what the program printed. */
    async run(program: string, args: string[], env = {}) {
      const running = promisify(execFile)(program, args, { cwd: dir, env: { ...process.env, ...env } });
      const { stdout } = await running.catch((error) => {
        throw new Error(`${error.message}\n${error.stdout}`);
      });
      return stdout;
    },
    compile: () => project.run(join(ROOT, "node_modules/.bin/tsc"), []),
  };
  project.write("package.json", JSON.stringify({ type: "module" }));
  project.write(
    "tsconfig.json",
    JSON.stringify({ compilerOptions: { target: "es2022", strict: true, ...compilerOptions }, include: ["src"] }),
  );
  return project;
}
