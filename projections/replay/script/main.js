// Start each replay in the page. A recap can hold several.

import { Controls } from "./controls.js";
import { Viewer } from "./viewer.js";

for (const root of document.querySelectorAll("section.replay")) {
  if (root instanceof HTMLElement) new Controls(new Viewer(root));
}
