import { expose } from "comlink";
import { installErrorTransfer } from "../../engine/transfer-errors.ts";
import { PageService } from "./service.ts";

installErrorTransfer();
expose(new PageService());
