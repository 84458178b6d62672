// A run's settings, and the form that shows them. A control is named after its flag of `tiny train`,
// and is empty where the command's default holds. Three settings are not flags:
//
//   kind      the kind of data. It is left out for digits and tables, where `data` tells it.
//   net       a preset, or a file
//   network   the text of the network file, if the user has written one
import { byId, html } from "../../explain/page/dom.js";
import { sourceOf, sources } from "./sources.js";

/** @typedef {Record<string, string>} Settings those that are not empty, in the form's order */
/** @typedef {HTMLInputElement | HTMLSelectElement} Control */

export const ownNetwork = "network.json";
export const settingsForm = /** @type {HTMLFormElement} */ (byId("settings"));
const netChoice = /** @type {HTMLSelectElement} */ (byId("net"));
const kindChoice = /** @type {RadioNodeList} */ (settingsForm.elements.namedItem("kind"));
const switches = ["no-master-weights", "flip"];
let ownNetworkText = "";

/** @param {Settings} settings */
export const kindOf = ({ kind, data }) => kind ?? (data ? "table" : "digits");

/** Whether an element of the form is for this kind of data. @param {Element} element @param {string} kind */
function isFor(element, kind) {
  return element.closest("[data-for]")?.getAttribute("data-for")?.split(" ").includes(kind) ?? true;
}

/** @param {string} kind */
function flagControls(kind) {
  const named = settingsForm.querySelectorAll("[name]:not([name=kind])");
  return /** @type {Control[]} */ ([...named].filter((control) => isFor(control, kind)));
}

/** @type {(control: Control) => control is HTMLInputElement & {type: "checkbox"}} */
const isSwitch = (control) => control.type === "checkbox";

/** @returns {Settings} */
export function readForm() {
  const kind = kindChoice.value;
  const flags = flagControls(kind).map((control) => [
    control.name,
    isSwitch(control) && !control.checked ? "" : control.value.trim(),
  ]);
  const network = netChoice.value === ownNetwork ? ownNetworkText : "";
  const data = sourceOf(kind).path();
  return inOrder({ kind, data, net: netChoice.value, network, ...Object.fromEntries(flags) });
}

/** @param {Settings} settings */
export function fillForm(settings) {
  const kind = kindOf(settings);
  showKind(kind);
  if (settings.data) sourceOf(kind).show?.(settings.data);
  if (settings.network) useOwnNetwork(settings.network);
  netChoice.value = settings.net;
  for (const control of flagControls(kind)) {
    if (isSwitch(control)) control.checked = control.name in settings;
    else control.value = settings[control.name] ?? "";
  }
}

/** Shows the fields and the networks for this kind of data. The other fields keep their values. */
export function showKind(kind = kindChoice.value) {
  kindChoice.value = kind;
  for (const part of settingsForm.querySelectorAll("fieldset")) {
    part.hidden = part.disabled = !isFor(part, kind);
  }
  const options = sourceOf(kind).nets.map((net) => html("option", { value: net }, netName(net)));
  netChoice.replaceChildren(...options);
  if (ownNetworkText) netChoice.append(html("option", { value: ownNetwork }, "your own"));
}

/** @param {string} text of a network file */
export function useOwnNetwork(text) {
  const isNew = !ownNetworkText;
  ownNetworkText = text || " "; // an empty setting would be left out
  if (isNew) showKind();
  netChoice.value = ownNetwork;
}

/** "small gpt" for examples/small_gpt.json. @param {string} net */
const netName = (net) => net.replace(/^examples\/(.*)\.json$/, "$1").replaceAll("_", " ");

/** Leaves out what is empty, so that equal runs have equal settings. @param {Settings} settings */
function inOrder(settings) {
  const kind = kindOf(settings);
  const names = ["data", "net", "network", ...flagControls(kind).map(({ name }) => name)];
  if (kind !== "digits" && kind !== "table") names.unshift("kind");
  return Object.fromEntries(
    names.flatMap((name) => (settings[name] ? [[name, settings[name]]] : [])),
  );
}

/** The value as the control holds it, or null if it has no such value. @param {Control} control @param {string} value */
function valueFor(control, value) {
  if (isSwitch(control)) return ["", "on", "true"].includes(value) ? "on" : null;
  if (!(control instanceof HTMLSelectElement)) return value; // the command checks numbers
  // The empty option is the default, and a link may also spell that out.
  const matches = (/** @type {HTMLOptionElement} */ option) =>
    value === option.value || value === (option.dataset.word ?? option.text);
  return [...control.options].find(matches)?.value ?? null;
}

/**
 * Settings from a link or from code, put in order. Throws for one that the form cannot show.
 * @param {Settings} given
 * @returns {Settings}
 */
export function checkedSettings({ bits, ...given }) {
  /** @type {(name: string, value: string) => never} */
  const refuse = (name, value) => {
    throw new Error(`The link has a setting that the lab does not know: ${name}:${value}`);
  };
  const kind = kindOf(given);
  if (!sources.has(kind)) refuse("kind", kind);
  const { nets } = sourceOf(kind);
  const { data, network, net = network ? ownNetwork : nets[0], ...flags } = given;
  if (!(network ? [ownNetwork] : nets).includes(net)) refuse("net", net);
  if (kind === "digits" ? data : !data) refuse("data", data ?? "");

  /** @type {Settings} */
  const settings = { kind, data, net, network };
  const widths = bits === undefined ? {} : { "weight-bits": bits, "activation-bits": bits };
  for (const [name, value] of Object.entries({ ...widths, ...flags })) {
    if (name === "kind") continue;
    const control = flagControls(kind).find((one) => one.name === name);
    settings[name] = (control && valueFor(control, value)) ?? refuse(name, value);
  }
  return inOrder(settings);
}

/** @param {HTMLFormElement} form @returns {Record<string, string>} the fields that are not empty */
export function filledFields(form) {
  const entries = [...new FormData(form)].map(([name, value]) => [name, `${value}`.trim()]);
  return Object.fromEntries(entries.filter(([, value]) => value !== ""));
}

/** The settings that are flags, as words of the command. @param {Settings} settings */
export function flagWords(settings) {
  return Object.entries(settings)
    .filter(([name]) => !["kind", "net", "network"].includes(name))
    .flatMap(([name, value]) => (switches.includes(name) ? [`--${name}`] : [`--${name}`, value]));
}

/** The network, and the flags that differ from the defaults. @param {Settings} settings */
export const settingsName = (settings) => [netName(settings.net), ...flagWords(settings)].join(" ");

/** @param {Settings} settings */
export function trainWords(settings) {
  // Float sums depend on the instruction set and the threads. These two flags work on any machine.
  const hasFloat = ["float", "simulated"].includes(settings.arithmetic);
  const machine = hasFloat ? ["--isa", "portable", "--threads", "1"] : [];
  return ["train", settings.net, ...flagWords(settings), ...machine, "--out", outputOf(settings)];
}

/** The file that a run writes. It begins from a network, or from a model. @param {Settings} settings */
export function outputOf({ net }) {
  const stem = net.replace(/^.*\/-?|\.[^.]*$/g, "");
  const isNetwork = net === ownNetwork || /^(examples\/.*|\w+)$/.test(net);
  return isNetwork ? `${stem}.tiny` : `${stem}-learned.tiny`;
}
