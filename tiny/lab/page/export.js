// The C code of a model.
import { html } from "../../explain/page/dom.js";
import { downloadLink, filesOf } from "./inputs.js";
import { commandLine, messageLines, problemLine } from "./messages.js";
import { RemoteCore } from "./remote.js";

/** @import {Model} from "./models.js" */

const converter = new RemoteCore();

export const needsRanges =
  "This model was trained in float, so it has no ranges yet. Give it a file with many samples in part 1, such as a table, to take the ranges from";
const needsTextForRanges =
  "This model was trained in float, so it has no ranges yet. Open a text in part 1 to take the ranges from";

/**
 * Freezes the model if it is not frozen yet, and makes links to its C.
 * @param {Model} model
 * @returns {Promise<HTMLElement[]>}
 */
export async function offerC({ file, facts, data }) {
  if (!file || !facts) return [];
  if (!facts.has_ranges && !data) {
    return [problemLine(facts.takes === "text" ? needsTextForRanges : needsRanges)];
  }
  const stem = file.path.replace(/\.[^.]*$/, "").replace(/[^A-Za-z0-9]+/g, "_");
  const name = /^[A-Za-z]/.test(stem) ? stem : "model";
  const frozen = facts.frozen ? file.path : `${name}-frozen.tiny`;
  const calibration = facts.has_ranges ? [] : ["--data", data?.path || "data/sample"];
  const commands = [["convert", frozen, `${name}.c`]];
  if (!facts.frozen) commands.unshift(["quantize", file.path, ...calibration, "--out", frozen]);
  const wanted = [`${name}.c`, `${name}.h`, ...(facts.frozen ? [] : [frozen])];

  const given = filesOf(file, facts.has_ranges ? null : data);
  const said = await converter.call("ask", commands, given, wanted);
  if (said.failure) return messageLines(said);
  const links = wanted.flatMap((path) => [" ", downloadLink(path, said.files[path])]);
  const transcript = [...commands.map(commandLine), "", ...said.lines].join("\n");
  return [html("p", {}, "Save:", ...links), html("pre", {}, transcript), ...messageLines(said)];
}
