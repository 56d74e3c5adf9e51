import { buildProduct } from "./setup/builds.js";
import { main } from "./setup/shell.js";

await main(buildProduct);
