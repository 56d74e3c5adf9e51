/** What Emscripten writes to build/wasm. core.ts has the types of what it exports. */
declare module "#wasm/sightline.js" {
  export default function createCore(options: {
    locateFile(name: string): string;
    instantiateWasm(imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void): void;
  }): Promise<unknown>;
}
