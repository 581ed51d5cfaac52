// The chart of each side's strength, or of its total damage. It uses pixel units, so
// its text is not scaled.

import { getSideClass } from "../../pages/script/cards.js";
import { requireElement, setContent } from "../../pages/script/dom.js";
import { formatPercent, listPartStarts } from "./playback.js";

/** @import { Frame, Playback } from "./playback.js" */

const MARGIN = { left: 40, right: 12, top: 28, bottom: 20 };
const LETTER_WIDTH = 7;
/** With less width than this for each round, only the rounds' numbers are shown. */
const MIN_WIDTH_FOR_ROUND_NAME = 110;

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function createSvgElement(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.textContent = text;
  return element;
}

export class Chart {
  /** @type {Frame[]} */
  frames = [];
  frameIndex = 0;
  width = 0;
  height = 0;
  cursor = createSvgElement("g", { class: "r-cursor" });

  /**
   * @param {HTMLElement} figure
   * @param {Playback} playback
   * @param {(frameIndex: number) => void} onSeek
   */
  constructor(figure, { turningPoint, maxDamage }, onSeek) {
    this.figure = figure;
    this.turningPoint = turningPoint;
    this.maxDamage = maxDamage;
    this.svg = requireElement(figure, "svg", SVGSVGElement);
    this.legend = Array.from(figure.querySelectorAll(".r-key"), (key) => ({
      side: Number(key.getAttribute("data-side")),
      value: requireElement(key, "b", HTMLElement),
    }));
    this.svg.addEventListener("click", (event) => onSeek(this.getFrameIndexAt(event.clientX)));
    this.svg.addEventListener("pointermove", (event) => {
      if (event.buttons === 1) onSeek(this.getFrameIndexAt(event.clientX));
    });
    new ResizeObserver(() => this.render(this.frames)).observe(this.svg);
  }

  /** @param {number} frameIndex */
  getX(frameIndex) {
    const span = this.width - MARGIN.left - MARGIN.right;
    return MARGIN.left + (span * frameIndex) / Math.max(1, this.frames.length - 1);
  }

  /** @param {number} fraction */
  getY(fraction) {
    return MARGIN.top + (this.height - MARGIN.top - MARGIN.bottom) * (1 - fraction);
  }

  /** @param {number} fraction A fraction of the chart's height. */
  formatValue(fraction) {
    if (this.maxDamage === null) return formatPercent(fraction);
    return String(Math.round(fraction * this.maxDamage));
  }

  /** @param {number} clientX */
  getFrameIndexAt(clientX) {
    const x = clientX - this.svg.getBoundingClientRect().left;
    return Math.round((x - this.getX(0)) / (this.getX(1) - this.getX(0)));
  }

  /** @param {Frame[]} frames */
  render(frames) {
    const { width, height } = this.svg.getBoundingClientRect();
    this.frames = frames;
    this.width = width;
    this.height = height;
    if (!width) return; // The chart is hidden. The `ResizeObserver` renders it once it has a size.
    const lines = this.legend.map(({ side }) => this.createSideLine(side)).reverse();
    setContent(
      this.svg,
      this.createGridLines(),
      this.createRoundMarks(),
      lines,
      this.createStars(),
      this.createTurningPointMark(),
      this.cursor,
    );
    this.moveCursor(Math.min(this.frameIndex, frames.length - 1));
  }

  createGridLines() {
    const left = this.getX(0);
    const right = this.width - MARGIN.right;
    return [0, 0.5, 1].map((fraction) => [
      createSvgElement("path", { class: "r-grid", d: `M${left} ${this.getY(fraction)}H${right}` }),
      createSvgElement(
        "text",
        { x: left - 7, y: this.getY(fraction) + 4, "text-anchor": "end" },
        this.formatValue(fraction),
      ),
    ]);
  }

  /**
   * Create a line and a label at the start of each round, unless the previous label covers that
   * position.
   */
  createRoundMarks() {
    const starts = listPartStarts(this.frames).slice(1);
    const roundWidth = (this.width - MARGIN.left - MARGIN.right) / starts.length;
    const bottom = this.getY(0) + 14;
    const marks = [];
    let labelEnd = 0;
    for (const frameIndex of starts) {
      const x = this.getX(frameIndex);
      if (x < labelEnd) continue;
      const { name, short } = this.frames[frameIndex].part;
      const label = roundWidth > MIN_WIDTH_FOR_ROUND_NAME ? name : short;
      labelEnd = x + label.length * LETTER_WIDTH + 10;
      marks.push(
        createSvgElement("path", { class: "r-grid", d: `M${x} ${this.getY(1)}V${bottom}` }),
      );
      if (labelEnd < this.width) {
        marks.push(createSvgElement("text", { x: x + 4, y: bottom }, label));
      }
    }
    return marks;
  }

  /**
   * Create the line of `side`, shaded down to the strongest other side wherever `side` is ahead.
   * @param {number} side
   */
  createSideLine(side) {
    const points = this.frames.flatMap(({ vigour }, frameIndex) => {
      const isFlat = [frameIndex - 1, frameIndex + 1].every(
        (neighbourIndex) => this.frames[neighbourIndex]?.vigour === vigour,
      );
      if (isFlat || !(side in vigour)) return [];
      const { [side]: sideVigour, ...others } = vigour;
      const rivalVigour = Math.max(0, ...Object.values(others));
      return [
        {
          x: this.getX(frameIndex),
          top: this.getY(sideVigour),
          bottom: this.getY(Math.min(rivalVigour, sideVigour)),
        },
      ];
    });
    const group = createSvgElement("g", { class: getSideClass(side) });
    if (!points.length) return group;
    const line = `M${points.map(({ x, top }) => `${x},${top}`).join("L")}`;
    const returnPath = points.map(({ x, bottom }) => `${x},${bottom}`).reverse();
    group.append(
      createSvgElement("path", { class: "r-lead", d: `${line}L${returnPath.join("L")}Z` }),
    );
    group.append(createSvgElement("path", { class: "r-line", d: line }));
    return group;
  }

  createStars() {
    const attributes = { class: "r-star", y: this.getY(1) - 6, "text-anchor": "middle" };
    return this.frames.map(
      ({ line }, frameIndex) =>
        line.matches(".starred") &&
        createSvgElement("text", { ...attributes, x: this.getX(frameIndex) }, "★"),
    );
  }

  /** Create the turning point's mark, and position its button above it. */
  createTurningPointMark() {
    if (this.turningPoint === null) return null;
    const x = this.getX(this.frames.findIndex((frame) => frame.n === this.turningPoint));
    const button = requireElement(this.figure, ".r-turn", HTMLElement);
    const halfWidth = button.offsetWidth / 2;
    button.style.left = `${Math.max(halfWidth, Math.min(x, this.width - halfWidth))}px`;
    return createSvgElement("path", { class: "r-turned", d: `M${x} 20V${this.getY(0)}` });
  }

  /** @param {number} frameIndex */
  moveCursor(frameIndex) {
    this.frameIndex = frameIndex;
    const x = this.getX(frameIndex);
    const marks = [createSvgElement("path", { d: `M${x} ${this.getY(1) - 5}V${this.getY(0)}` })];
    for (const { side, value } of this.legend) {
      const fraction = this.frames[frameIndex].vigour[side];
      const hasJoined = fraction !== undefined;
      setContent(value, hasJoined && this.formatValue(fraction));
      if (hasJoined) {
        marks.push(
          createSvgElement("circle", {
            class: getSideClass(side),
            cx: x,
            cy: this.getY(fraction),
            r: 4.5,
          }),
        );
      }
    }
    if (this.width) setContent(this.cursor, marks);
  }
}
