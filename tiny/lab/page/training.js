// Part 2: the form that starts a run, the controls for all runs, and their plots.
import { learningPlots, lostPlots, rangePlots } from "../../explain/page/curves.js";
import { byId, html } from "../../explain/page/dom.js";
import { commandLine, hideAlert, problemLine } from "./messages.js";
import { Run } from "./models.js";
import { coalesced } from "./remote.js";
import { readForm, settingsForm, showKind, trainWords } from "./settings.js";
import { allRuns, chosen, listen, startRun, tell } from "./state.js";

const unfinishedRuns = () => allRuns().filter((run) => run.isUnfinished);

const updatePlots = coalesced(async () => {
  await new Promise(requestAnimationFrame);
  const runs = allRuns().flatMap(({ name, style, record }) =>
    record ? [{ name, style, record }] : [],
  );
  const inside = /** @type {HTMLDetailsElement} */ (byId("inside"));
  inside.hidden = runs.length === 0;
  byId("learning").replaceChildren(...learningPlots(runs));
  byId("ranges").replaceChildren(...(inside.open ? rangePlots(runs) : []));
  byId("lost").replaceChildren(...(inside.open ? lostPlots(runs) : []));
  await new Promise((resolve) => setTimeout(resolve, 200));
});

function updateRunControls() {
  const runs = unfinishedRuns();
  byId("all-runs").hidden = runs.length === 0;
  byId("pause-all").textContent = runs.every((run) => run.isPaused) ? "Continue all" : "Pause all";
  // The chosen model's card may be scrolled out of view, so its status is repeated here.
  const status = chosen instanceof Run ? [html("bdi", {}, `${chosen.name}: ${chosen.status}`)] : [];
  const problems = chosen instanceof Run && chosen.failure ? [problemLine(chosen.failure)] : [];
  byId("chosen-status").replaceChildren(...status, ...problems);
}

/** @param {boolean} isPaused */
function trainFromForm(isPaused) {
  if (!settingsForm.reportValidity()) return;
  hideAlert();
  const known = allRuns();
  const run = startRun(readForm(), { isPaused });
  if (known.includes(run) && run.phase === "over" && !run.failure) {
    byId("chosen-status").append(
      html(
        "p",
        { class: "note" },
        "This run is here already, and it would give the same numbers again. For another try, change the seed.",
      ),
    );
  } else if (run.isUnfinished) {
    run.setPaused(isPaused);
  }
}

listen(["models"], updatePlots);
listen(["models", "chosen"], updateRunControls);
listen(["form"], () => (byId("command").textContent = commandLine(trainWords(readForm()))));

settingsForm.addEventListener("submit", (event) => {
  event.preventDefault();
  trainFromForm(false);
});
settingsForm.addEventListener("input", ({ target }) => {
  if (/** @type {HTMLInputElement} */ (target).name === "kind") showKind();
  tell("form");
});
// The browser cannot point at a wrong field that is folded away, so it would say nothing.
settingsForm.addEventListener(
  "invalid",
  ({ target }) => /** @type {Element} */ (target).closest("details")?.setAttribute("open", ""),
  { capture: true },
);
byId("start-paused").addEventListener("click", () => trainFromForm(true));
byId("pause-all").addEventListener("click", () => {
  const pauses = unfinishedRuns().some((run) => !run.isPaused);
  for (const run of unfinishedRuns()) run.setPaused(pauses);
});
byId("step-all").addEventListener("click", () => unfinishedRuns().forEach((run) => run.step()));
byId("inside").addEventListener("toggle", updatePlots);
