// Lists the imports of the project's TypeScript and JavaScript, and the includes of its C and C++, for the
// layer linter to check.

import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { filesIn } from "../setup/files.js";

// TypeScript is loaded with `require`. With `import`, Node would spend a second scanning it for its exports.
/** @type {typeof import("typescript")} */
const ts = createRequire(import.meta.url)("typescript");

const FOLDERS = ["core", "wasm", "web", "tools", "scripts", "tests"];

/**
 * @typedef {object} Import
 * @property {string} file The importing file, relative to the project's root.
 * @property {number} line
 * @property {string} target The imported file, or the specifier of a package.
 * @property {boolean} isPackage
 */

/**
 * @param {string} root
 * @returns {Import[]}
 */
export function readImports(root) {
  return [
    ...filesIn(FOLDERS, /\.(c|cpp|h|inc)$/, root).flatMap((file) => readCppIncludes(root, file)),
    ...filesIn(FOLDERS, /\.(js|ts|tsx)$/, root).flatMap((file) => readScriptImports(root, file)),
  ];
}

/**
 * @param {string} root
 * @param {string} file
 * @returns {Import[]} The includes that name a file of the project, from the file's folder or from the root.
 */
function readCppIncludes(root, file) {
  const lines = readFileSync(join(root, file), "utf8").split("\n");
  return lines.flatMap((text, index) => {
    const name = /^\s*#\s*include\s*["<](.+?\.\w+)[">]/.exec(text)?.[1];
    const candidates = name ? [join(dirname(file), name), name] : [];
    const target = candidates.find((path) => existsSync(join(root, path)));
    return target ? [{ file, line: index + 1, target, isPackage: false }] : [];
  });
}

/**
 * @param {import("typescript").Node} node
 * @returns {import("typescript").Node | undefined} The module's name, if the node is any form of import.
 */
function moduleSpecifierOf(node) {
  if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) return node.moduleSpecifier;
  if (ts.isImportTypeNode(node) && ts.isLiteralTypeNode(node.argument)) return node.argument.literal;
  if (ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.ImportKeyword) {
    return node.arguments[0];
  }
  return undefined;
}

/**
 * @param {string} root
 * @param {string} file
 * @returns {Import[]}
 */
function readScriptImports(root, file) {
  const source = ts.createSourceFile(file, readFileSync(join(root, file), "utf8"), ts.ScriptTarget.Latest);
  /** @type {Import[]} */
  const imports = [];

  /** @param {import("typescript").Node} node */
  function visit(node) {
    const specifier = moduleSpecifierOf(node);
    if (specifier && ts.isStringLiteralLike(specifier)) {
      // Vite allows a query after the name, as in "./worker.ts?worker".
      const [name] = specifier.text.split("?");
      const isPackage = !name.startsWith(".");
      const line = source.getLineAndCharacterOfPosition(specifier.end).line + 1;
      imports.push({ file, line, target: isPackage ? name : join(dirname(file), name), isPackage });
    }
    ts.forEachChild(node, visit);
  }

  visit(source);
  return imports;
}
