import { expose } from "comlink";
import { installErrorTransfer } from "../../engine/transfer-errors.ts";
import { SharingService } from "../../share/browser/service.ts";

installErrorTransfer();
expose(new SharingService());
