// Starts the lab. Each of its four parts has set itself up by now, and listens to state.js.
import { byId } from "../../explain/page/dom.js";
import { fileInput } from "./inputs.js";
import { announce, hideAlert } from "./messages.js";
import { Model, factsOf } from "./models.js";
import { bundle, startingKit, unpacked } from "./remote.js";
import { showKind } from "./settings.js";
import { followLink, keepLinkUpToDate } from "./sharing.js";
import { bundledDigits } from "./sources.js";
import { addModel } from "./state.js";

// An error that a control throws is shown on the page.
for (const kind of /** @type {const} */ (["error", "unhandledrejection"])) {
  addEventListener(kind, (event) => {
    event.preventDefault();
    announce("reason" in event ? event.reason : (event.error ?? event.message));
  });
}
byId("dismiss").addEventListener("click", hideAlert);
showKind();

await startingKit.catch((error) => {
  throw new Error(`This browser cannot run the lab, which needs WebAssembly with SIMD (${error})`);
});
const lenet = new Model("A trained LeNet");
lenet.file = fileInput("lenet.tiny", await unpacked(bundle.trained.model));
lenet.facts = await factsOf(lenet.file);
[lenet.words, lenet.record] = [bundle.trained.words, bundle.trained.record];
[lenet.data, lenet.settings] = [bundledDigits, { net: "lenet" }];
addModel(lenet);
keepLinkUpToDate();
followLink();
