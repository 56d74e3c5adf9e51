// The script of the coordinator: the worker that holds the page's open captures, hands their trace out to the
// decoding workers and merges the results. The page starts it and calls it through client.ts.

import { expose } from "comlink";
import { installErrorTransfer } from "../../io/transfer-errors.ts";
import { createService } from "./service.ts";

installErrorTransfer();
expose(createService());
