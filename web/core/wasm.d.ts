/** What Emscripten writes beside each module. core.ts and binaries/inspector.ts have the types of their exports. */
export default function createCore(options: {
  locateFile(name: string): string;
  instantiateWasm(imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void): void;
}): Promise<unknown>;
