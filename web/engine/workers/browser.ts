import { expose } from "comlink";
import { PieceWorker } from "../decode/piece-worker.ts";
import { installErrorTransfer } from "../../io/transfer-errors.ts";
import { openFile } from "../../io/browser/files.ts";

installErrorTransfer();
expose(new PieceWorker(openFile));
