// Declares the types of the adapter for Node's worker threads in Comlink, the library through which Sightline
// calls its workers. Comlink ships the types only beside the `.js` copy of the module, and Node needs the
// `.mjs` copy.

declare module "comlink/dist/esm/node-adapter.mjs" {
  import type { MessagePort, Worker } from "node:worker_threads";
  import type { Endpoint } from "comlink";

  export default function nodeEndpoint(port: Worker | MessagePort): Endpoint;
}
