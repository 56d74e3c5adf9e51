import { render } from "preact";
import { App } from "./app.tsx";
import { followSource } from "./state/sources.ts";
import "./styles/base.css";
import "./styles/landing.css";
import "./styles/workspace.css";
import "./styles/tables.css";
import "./styles/overview.css";
import "./styles/annotate.css";
import "./styles/memory.css";
import "./styles/calls.css";

followSource();
render(<App />, document.getElementById("app")!);
