/** What Emscripten writes to build/wasm/sightline.js. core.ts has the types of what it exports. */
export default function createCore(options: {
  locateFile(name: string): string;
  instantiateWasm(imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void): void;
}): Promise<unknown>;
