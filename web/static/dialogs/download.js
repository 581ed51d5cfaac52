import { createElement } from "../../../projections/pages/script/dom.js";
import { state } from "../transport/state.js";

/**
 * Download `content` as a file named after the campaign and the date, ending in `suffix`.
 * @param {string} suffix
 * @param {Blob} content
 * @returns {string} The file's name.
 */
export function downloadFile(suffix, content) {
  const words = state.table.campaign.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  // The Swedish locale formats dates as YYYY-MM-DD.
  const day = new Date().toLocaleDateString("sv");
  const name = [...words.slice(0, 4), day, suffix].join("-");
  const link = createElement("a", { href: URL.createObjectURL(content), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return name;
}
