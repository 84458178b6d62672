// A square to draw on, with a pointer or with the keyboard.
import { byId } from "../../explain/page/dom.js";
import { pngFile } from "./inputs.js";

const pad = /** @type {HTMLCanvasElement} */ (byId("pad"));
const ink = /** @type {CanvasRenderingContext2D} */ (pad.getContext("2d"));
const pen = { x: pad.width / 2, y: pad.height / 4 };
/** @type {number | null} the finger that is drawing. Other fingers, and a resting hand, are ignored. */
let drawingPointer = null;

export function clearPad() {
  ink.fillStyle = "white";
  ink.fillRect(0, 0, pad.width, pad.height);
  pad.classList.add("blank");
}

export const padPicture = () => pngFile(pad);

/** @param {() => void} drawn is called after each bit of a stroke */
export function setUpPad(drawn) {
  /** @type {(x: number, y: number, draws: boolean) => void} */
  const moveTo = (x, y, draws) => {
    const line = new Path2D(`M${pen.x} ${pen.y}L${x} ${y}h0.1`); // with no length, it would leave no dot
    Object.assign(pen, { x, y });
    const [left, top] = [x / pad.width, y / pad.height].map((share) => `${100 * share}%`);
    Object.assign(byId("pen").style, { left, top });
    if (!draws) return;
    Object.assign(ink, { lineWidth: 20, lineCap: "round" }).stroke(line);
    pad.classList.remove("blank");
    drawn();
  };
  /** @type {(event: PointerEvent, draws: boolean) => void} */
  const follow = ({ clientX, clientY }, draws) => {
    const { left, top, width } = pad.getBoundingClientRect();
    moveTo(((clientX - left) * pad.width) / width, ((clientY - top) * pad.width) / width, draws);
  };

  pad.addEventListener("pointerdown", (event) => {
    if (drawingPointer !== null || event.button !== 0) return;
    drawingPointer = event.pointerId;
    pad.setPointerCapture(event.pointerId);
    follow(event, false);
    follow(event, true);
  });
  pad.addEventListener("pointermove", (event) => {
    if (event.pointerId === drawingPointer) follow(event, true);
  });
  pad.addEventListener("lostpointercapture", (event) => {
    if (event.pointerId === drawingPointer) drawingPointer = null;
  });
  pad.addEventListener("keydown", (event) => {
    const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[
      event.key
    ];
    if (!way) return;
    event.preventDefault();
    const [x, y] = [pen.x, pen.y].map((at, i) =>
      Math.max(0, Math.min(at + 14 * way[i], pad.width)),
    );
    moveTo(x, y, event.shiftKey);
  });
  clearPad();
  moveTo(pen.x, pen.y, false);
}
