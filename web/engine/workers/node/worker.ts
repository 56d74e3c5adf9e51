// The script of a Node worker thread that decodes a trace in pieces of a few megabytes. The pool in
// web/engine/decode calls it through Comlink, a library for calls between threads.

import { parentPort } from "node:worker_threads";
import { expose } from "comlink";
import nodeEndpoint from "comlink/dist/esm/node-adapter.mjs";
import { openFile } from "../../../io/node/files.ts";
import { installErrorTransfer } from "../../../io/transfer-errors.ts";
import { PieceWorker } from "../../decode/piece-worker.ts";

installErrorTransfer();
if (parentPort) expose(new PieceWorker(openFile), nodeEndpoint(parentPort));
