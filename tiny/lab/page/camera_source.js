// Pictures from the camera as data to learn from.
import { Camera, delay, framed, framesInTake, millisecondsInFrame } from "./camera.js";
import { pngFile } from "./inputs.js";
import { Recorder } from "./recorder.js";
import { Collection } from "./takes.js";

/** A photo is framed as the camera's pictures are. @param {File} file */
async function asFrame(file) {
  const photo = await createImageBitmap(file).catch(() => {
    throw new Error("the browser cannot read it as a picture");
  });
  const frame = pngFile(framed(photo).canvas);
  photo.close();
  return frame;
}

/** @param {Blob[]} files */
async function framesLook(files) {
  const paint = framed(await createImageBitmap(files[0]));
  const play = async () => {
    for (const file of [...files.slice(1), files[0]]) {
      paint.drawImage(await createImageBitmap(file), 0, 0);
      await delay(millisecondsInFrame);
    }
  };
  return { picture: paint.canvas, play };
}

new Recorder({
  kind: "camera",
  nets: ["resnet", "lenet", "convnet", "mlp"],
  collection: new Collection("pictures", "png"),
  firstClasses: ["nothing", "hand", "cup"],
  advice: `Turn on the camera, and hold a thing close to it. Click Record, and move the thing a little. A take has ${framesInTake} pictures. Change the place and the distance for each take.`,
  deviceName: "camera",
  openDevice: () => Camera.open(),
  accept: "image/*",
  convert: asFrame,
  look: framesLook,
});
