// Declares the modules such as "part:core" that vite.library.config.ts makes. Each module holds the workers'
// script or a WebAssembly module as base64 text, for the library's browser.ts to import.

declare module "part:*" {
  const base64: string;
  export default base64;
}
