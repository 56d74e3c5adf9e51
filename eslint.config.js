import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

const FRONT_ENDS = ["ui", "cli", "library"];

/** Imports point one way: ui, cli, library -> export, share -> engine -> perf, wasm. */
const FORBIDDEN = {
  perf: ["engine", "export", "share", ...FRONT_ENDS],
  engine: ["export", "share", ...FRONT_ENDS],
  export: ["share", ...FRONT_ENDS],
  share: ["export", ...FRONT_ENDS],
  ui: ["cli", "library", "engine/node"],
  cli: ["ui", "library", "engine/browser"],
  library: ["ui", "cli"],
};

function layer(files, folders, { node, wasm }) {
  const patterns = [
    {
      regex: `(^|/)(${[...folders, "tests"].join("|")})/`,
      message: "Imports point down the layers; see docs/architecture.md.",
    },
    ...(node ? [] : [{ regex: "^node:", message: "This also runs in a browser." }]),
    ...(wasm ? [] : [{ regex: "^#wasm/", message: "Only the engine calls the core." }]),
  ];
  return { files: [files], rules: { "no-restricted-imports": ["error", { patterns }] } };
}

export default defineConfig(
  { ignores: ["build", "dist", "public", "test-results"] },
  js.configs.recommended,
  typescript.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.browser } }, rules: { eqeqeq: "error" } },
  {
    files: ["web/**/*.{ts,tsx}"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-module-boundary-types": "error",
      "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
    },
  },
  Object.entries(FORBIDDEN).map(([name, folders]) =>
    layer(`web/${name}/**`, folders, { node: name === "cli", wasm: name === "engine" }),
  ),
  layer("web/library/node.ts", FORBIDDEN.library, { node: true, wasm: false }),
  layer("web/engine/node/**", FORBIDDEN.engine, { node: true, wasm: true }),
);
