/** vite.library.config.ts makes these. */
declare module "part:*" {
  const base64: string;
  export default base64;
}
