import { expose } from "comlink";
import { installErrorTransfer } from "../../io/transfer-errors.ts";
import { PageService } from "./page-service.ts";

installErrorTransfer();
expose(new PageService());
