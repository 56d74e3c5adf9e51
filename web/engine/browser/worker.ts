import { expose } from "comlink";
import { PieceWorker } from "../decode/piece-worker.ts";
import { installErrorTransfer } from "../transfer-errors.ts";
import { openFile } from "./files.ts";

installErrorTransfer();
expose(new PieceWorker(openFile));
