// A folder of files as one zip archive, because a page can save only single files.
import { downloadLink, readInput } from "./inputs.js";
import { RemoteCore } from "./remote.js";

/** @import {Input} from "./inputs.js" */

const archiver = new RemoteCore();

/** The folders that the user has on the disk. @type {WeakSet<Input>} */
export const savedFolders = new WeakSet();

/** @param {Input} folder */
export async function saveFolder(folder) {
  const name = `${folder.path}.zip`;
  const words = ["zip", name, ...Object.keys(folder.files)];
  const said = await archiver.call("ask", [words], folder.files, [name]);
  if (said.failure) throw new Error(said.failure);
  downloadLink(name, said.files[name]).click();
  savedFolders.add(folder);
}

/**
 * The files in an archive, without those that are hidden. Each has its whole path as its name.
 * @param {File} archive
 */
export async function filesInArchive(archive) {
  const { path, files } = await readInput(archive);
  const said = await archiver.call("ask", [["unzip", path, "--out", "bytes"]], files, ["bytes"]);
  if (said.failure) throw new Error(said.failure);
  /** @type {{name: string, start: number, end: number}[]} */
  const members = JSON.parse(said.lines[0]);
  return members
    .map(({ name, start, end }) => new File([said.files.bytes.slice(start, end)], name))
    .filter(({ name }) => !/\/$|(^|\/)(\.[^./]|__macosx\/|thumbs\.db$|desktop\.ini$)/i.test(name));
}
