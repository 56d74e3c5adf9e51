// The entry point of the page. It loads the style sheets, starts what runs in the background, and draws the app.

import { render } from "preact";
import { App } from "./shell/app.tsx";
import { isStandalone } from "./service/embedded.ts";
import { followOtherCaptureInUrl } from "./state/other-capture.ts";
import { keepRecentCaptures } from "./state/recents.ts";
import { loadSiteCaptures } from "./state/site.ts";
import { followCaptureInUrl } from "./state/linked-capture.ts";
import { registerServiceWorker } from "./state/updates.ts";
// The order matters: a later style sheet overrides an earlier one.
import "./styles/base.css";
import "./styles/landing.css";
import "./styles/workspace.css";
import "./styles/tables.css";
import "./styles/overview.css";
import "./styles/annotate.css";
import "./styles/memory.css";
import "./styles/calls.css";
import "./styles/health.css";
import "./styles/share.css";
import "./styles/import.css";
import "./styles/compare.css";

if (!isStandalone) loadSiteCaptures();
followCaptureInUrl();
followOtherCaptureInUrl();
keepRecentCaptures();
registerServiceWorker();
render(<App />, document.getElementById("app")!);
