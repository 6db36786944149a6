// What the chart and the map both use. Names and values come from a file, so they only ever become text nodes.
/* exported COLORS, button, byId, data, element, readable, row, swatch */
"use strict";

const COLORS = ["#56b4e9", "#e69f00", "#2dc08f", "#cc79a7", "#f0e442", "#ef6f4f", "#9d8cf2", "#8793a3"];

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page lacks #${id}`);
  return found;
}

/**
 * @param {string} id
 * @returns {unknown}
 */
function data(id) {
  return JSON.parse(byId(id, HTMLScriptElement).text);
}

/**
 * @param {string} tag
 * @param {...(string | Node)} children
 */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** @param {string[]} cells */
function row(cells) {
  return element("tr", ...cells.map((cell) => element("td", cell)));
}

/**
 * @param {string} label
 * @param {() => void} onClick
 */
function button(label, onClick) {
  const made = element("button", label);
  made.addEventListener("click", onClick);
  return made;
}

/** @param {string} color */
function swatch(color) {
  const made = element("span");
  made.className = "swatch";
  made.style.background = color;
  return made;
}

/** @param {number} number */
function readable(number) {
  return Math.round(number).toLocaleString("en");
}
