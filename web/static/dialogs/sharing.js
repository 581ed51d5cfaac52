// Elements for sharing text: a field with a Copy button, and a QR code.

import { createButton, createElement, setContent } from "../../../projections/pages/script/dom.js";
import { requestJson } from "../transport/api.js";

/** @import { Room } from "../transport/types.js" */

const MODULE_PIXELS = 8;
const QUIET_MODULES = 4;

/**
 * Create a read-only field with a Copy button. It uses `execCommand`, because the Clipboard API is
 * unavailable over plain HTTP on a LAN.
 * @param {string} label
 * @param {string} text
 */
export function createCopyField(label, text) {
  const properties = { value: text, readOnly: true, ariaLabel: label };
  const input = text.includes("\n")
    ? createElement("textarea", { ...properties, rows: 10 })
    : createElement("input", properties);
  const copyButton = createButton("Copy", () => {
    input.select();
    setContent(copyButton, document.execCommand("copy") ? "Copied" : "Copy it by hand");
  });
  return createElement("div.row", {}, input, copyButton);
}

/**
 * Create a field with the address at which every seat can open `path`. The GM's own address is
 * often one that only the GM's computer can reach, so the room is asked for it.
 * @param {string} path
 */
export async function createSharedLinkField(path) {
  /** @type {Room} */
  const { origin } = await requestJson("GET", "/api/room");
  return createCopyField("Its address", origin + path);
}

/**
 * @param {string} label
 * @param {string[]} rows One string per row of the QR code, with a 1 for each dark module.
 */
export function createQrCode(label, rows) {
  const size = (rows.length + 2 * QUIET_MODULES) * MODULE_PIXELS;
  const canvas = createElement("canvas.qr", {
    width: size,
    height: size,
    role: "img",
    ariaLabel: label,
  });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.fillStyle = "#fff";
  context.fillRect(0, 0, size, size);
  context.fillStyle = "#000";
  context.scale(MODULE_PIXELS, MODULE_PIXELS);
  for (const [y, row] of rows.entries()) {
    for (const [x, module] of [...row].entries()) {
      if (module === "1") context.fillRect(x + QUIET_MODULES, y + QUIET_MODULES, 1, 1);
    }
  }
  return canvas;
}
