// Creates and finds DOM elements. A string always becomes a text node, never markup.

/**
 * The children of an element. Arrays are flattened, and `false`, `null`, `undefined` and the empty
 * string are skipped, so that `condition && child` is an optional child.
 * @typedef {Node | string | number | false | null | undefined | Content[]} Content
 */

/**
 * Create an element: `createElement("p.faint", { title: "A tip" }, "Some text", child)`.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag | `${Tag}.${string}`} selector The tag, then any classes after dots.
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {Content[]} content
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function createElement(selector, properties = {}, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(/** @type {Tag} */ (tag));
  Object.assign(element, properties);
  element.classList.add(...classes.filter(Boolean));
  appendContent(element, content);
  return element;
}

/**
 * @param {Element} parent
 * @param {Content} content
 */
export function appendContent(parent, content) {
  if (Array.isArray(content)) {
    for (const child of content) appendContent(parent, child);
  } else if (typeof content === "number") {
    parent.append(String(content));
  } else if (content) {
    parent.append(content);
  }
}

/**
 * Replace the children of `parent` with `content`.
 * @param {Element} parent
 * @param {Content[]} content
 */
export function setContent(parent, ...content) {
  parent.replaceChildren();
  appendContent(parent, content);
}

/**
 * @param {Content} label
 * @param {() => unknown} onclick
 */
export function createButton(label, onclick, className = "") {
  return createElement("button", { type: "button", className, onclick }, label);
}

/**
 * Join the class names whose condition is truthy: `joinClassNames({ done: true, struck: false })`.
 * @param {Record<string, unknown>} conditions
 */
export function joinClassNames(conditions) {
  return Object.keys(conditions)
    .filter((name) => conditions[name])
    .join(" ");
}

/**
 * Return the element that matches `selector`. Throw if it is missing or is not a `type`.
 * @template {Element} ElementType
 * @param {ParentNode} root
 * @param {string} selector
 * @param {new () => ElementType} type
 * @returns {ElementType}
 */
export function requireElement(root, selector, type) {
  const element = root.querySelector(selector);
  if (element instanceof type) return element;
  throw new Error(`The page has no ${type.name} that matches ${selector}.`);
}

/** @param {string} id */
export function requireElementById(id) {
  return requireElement(document, `#${id}`, HTMLElement);
}
