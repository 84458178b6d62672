// A run's settings. Each control of the form is named after its flag of `tiny train`, and is empty
// where the command's default holds.
import { byId, html } from "../../explain/page/dom.js";

/** @typedef {Record<string, string>} Settings those that are not empty, in the form's order */

export const settingsForm = /** @type {HTMLFormElement} */ (byId("settings"));
const controls = /** @type {(HTMLInputElement | HTMLSelectElement)[]} */ ([
  ...settingsForm.querySelectorAll("[name]"),
]);
const dataChoice = /** @type {HTMLSelectElement} */ (settingsForm.elements.namedItem("data"));

/** @type {(control: Element | undefined) => control is HTMLInputElement & {type: "checkbox"}} */
const isSwitch = (control) => control instanceof HTMLInputElement && control.type === "checkbox";
/** @param {string} name */
const controlNamed = (name) => controls.find((control) => control.name === name);

/** @returns {Settings} */
export function readForm() {
  const entries = [...new FormData(settingsForm)].map(([name, value]) => [name, `${value}`.trim()]);
  return Object.fromEntries(entries.filter(([, value]) => value !== ""));
}

/** @param {Settings} settings */
export function fillForm(settings) {
  if (settings.data) offerTable(settings.data);
  for (const control of controls) {
    if (isSwitch(control)) control.checked = control.name in settings;
    else control.value = settings[control.name] ?? "";
  }
  fitFormToData();
}

/** Hides what does not apply to the chosen data, and so leaves it out of the settings. */
export function fitFormToData() {
  for (const part of settingsForm.querySelectorAll("fieldset")) {
    part.hidden = part.disabled = (part.className === "for-tables") !== (dataChoice.value !== "");
  }
}

/** @param {string} name */
export function offerTable(name) {
  if ([...dataChoice.options].some(({ value }) => value === name)) return;
  dataChoice.append(html("option", { value: name }, name));
}

/**
 * Settings from a link or from code, put in order. Throws for one that the form cannot show.
 * Numbers are left for the command to check.
 * @param {Settings} given
 * @returns {Settings}
 */
export function checkedSettings(given) {
  for (const [name, value] of Object.entries(given)) {
    const control = controlNamed(name);
    const isChoice = control instanceof HTMLSelectElement && control !== dataChoice;
    const choices = isChoice ? [...control.options].map((option) => option.value) : [value];
    if (!control || !choices.includes(value) || (isSwitch(control) && value !== control.value)) {
      throw new Error(`The link has a setting that the lab does not know: ${name}:${value}`);
    }
  }
  /** @type {Settings} */
  const all = { net: given.data ? "mlp" : "lenet", ...given };
  return Object.fromEntries(controls.flatMap(({ name }) => (all[name] ? [[name, all[name]]] : [])));
}

/** The network, and the flags that differ from the defaults. @param {Settings} settings */
export function distinctWords({ net, ...flags }) {
  const words = Object.entries(flags).flatMap(([name, value]) =>
    isSwitch(controlNamed(name)) ? [`--${name}`] : [`--${name}`, value],
  );
  return [net, ...words];
}

/** @param {Settings} settings */
export function trainWords(settings) {
  // Float sums depend on the instruction set and the threads. These two flags work on any machine.
  const hasFloat = ["float", "simulated"].includes(settings.arithmetic);
  const machine = hasFloat ? ["--isa", "portable", "--threads", "1"] : [];
  return ["train", ...distinctWords(settings), ...machine, "--out", outputOf(settings)];
}

/** The file that a run writes. It begins from a preset, or from a file. @param {Settings} settings */
export const outputOf = ({ net }) =>
  net.includes(".") ? `${net.replace(/(-learned)?\.[^.]*$/, "")}-learned.tiny` : `${net}.tiny`;

/**
 * The settings for a model that keeps learning in integers. Some come from the form.
 * @param {string} path
 * @param {Settings} made the settings that made it, which know its table
 * @returns {Settings}
 */
export function learningSettings(path, made) {
  const form = readForm();
  const names = ["epochs", "batch", "lr", "seed", "fixed", "shift"];
  const data = form.data ?? made.data;
  return {
    net: path,
    ...(data ? { data } : {}),
    arithmetic: "integer",
    ...Object.fromEntries(Object.entries(form).filter(([name]) => names.includes(name))),
  };
}
