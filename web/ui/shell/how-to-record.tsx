import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { commandFor, GOAL_NAMES, GOALS, type Scope, SCOPES, TYPICAL } from "../../perf/advice/recipes.ts";

export function HowToRecord(): JSX.Element {
  const [scope, setScope] = useState<Scope>("program");
  const [kernel, setKernel] = useState(false);
  const rows = [
    ...GOAL_NAMES.map((goal) => [
      GOALS[goal].about,
      GOALS[goal].needs === "spe" ? "SPE" : "CoreSight",
      commandFor({ goal, scope, kernel }, TYPICAL),
    ]),
    ["The binaries that ran, as one file. It needs sudo if the recording did.", "", "perf archive"],
    ["What this machine can record, and the commands that fit it", "", "sightline doctor"],
  ];
  return (
    <section>
      <div class="recipes-head">
        <h2 class="grow">How to record</h2>
        <select
          class="search"
          aria-label="What to record"
          value={scope}
          onChange={(event) => setScope(event.currentTarget.value as Scope)}
        >
          {Object.entries(SCOPES).map(([value, title]) => (
            <option key={value} value={value}>
              {title}
            </option>
          ))}
        </select>
        <label class="check">
          <input type="checkbox" checked={kernel} onChange={() => setKernel(!kernel)} /> With the kernel
        </label>
      </div>
      <dl class="card recipes">
        {rows.map(([about, needs, command]) => (
          <div key={about}>
            <dt>
              {about} {needs && <span class="badge">{needs}</span>}
            </dt>
            <dd>
              <code>{command}</code>
            </dd>
          </div>
        ))}
      </dl>
    </section>
  );
}
