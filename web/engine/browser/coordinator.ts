import { expose } from "comlink";
import { installErrorTransfer } from "../transfer-errors.ts";
import { browserHost } from "./host.ts";
import { Service } from "./service.ts";

installErrorTransfer();
expose(new Service(browserHost()));
