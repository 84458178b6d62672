// The text that comes with the lab: the plain sentences of tiny's manual, with a line for each
// paragraph. Code, tables and formulas are left out, because a small network should learn words.
import { readFileSync, readdirSync } from "node:fs";

/** @param {string} page in Markdown */
function plainParagraphs(page) {
  const blocks = page.replace(/^ *```[^]*?^ *```/gm, "").split(/\n\n+/);
  return blocks
    .filter((block) => /^[A-Za-z`[]/.test(block))
    .map((paragraph) => paragraph.replace(/\s+/g, " ").replace(/\[([^\]]*)\]\([^)]*\)|\*/g, "$1"))
    .map((paragraph) => paragraph.split(/(?<=\.) /))
    .map((sentences) => sentences.filter((it) => /^[A-Za-z][A-Za-z0-9 ,'-]*\.$/.test(it)).join(" "))
    .filter((line) => line !== "");
}

export function sentencesOfManual() {
  const docs = new URL("../../docs/", import.meta.url);
  const pages = readdirSync(docs).filter((name) => name.endsWith(".md"));
  const texts = pages.sort().map((name) => readFileSync(new URL(name, docs), "utf8"));
  return `${texts.flatMap(plainParagraphs).join("\n")}\n`;
}
