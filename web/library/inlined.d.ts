// Declares the modules such as "part:core" that vite.library.config.ts makes. Each holds one file of the
// build as base64.

declare module "part:*" {
  const base64: string;
  export default base64;
}
