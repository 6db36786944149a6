// The map, its slider, and the fields of the chosen object.
/* global COLORS, button, byId, data, element, readable, row, swatch */
/* exported worldView */

/**
 * @typedef {[id: string, kind: string, owner: number | null, parent: string | null, position: number[] | null,
 *   states: [state: number, fields: string[]][]]} WorldObject
 * @typedef {{tick: number, objects: (WorldObject | string)[]}} Snapshot
 * @typedef {{states: {name: string, fields: string[]}[], hasLeftOut: boolean, snapshots: Snapshot[]}} World
 */

const worldView = (() => {
  const MAX_LISTED = 60;
  /** In pixels: the map's margin, and how near a click must be to an object. */
  const MARGIN = 14;

  const { states, hasLeftOut, snapshots } = /** @type {World} */ (data("world"));
  const [slider, filter] = [byId("time", HTMLInputElement), byId("filter", HTMLInputElement)];
  const [map, axes] = [byId("map", HTMLCanvasElement), byId("axes", HTMLSelectElement)];

  /** @type {Map<string, string>} */
  const kindColors = new Map();
  const bounds = [0, 1, 2].map(() => ({ min: Infinity, max: -Infinity }));
  for (const object of snapshots.flatMap((snapshot) => snapshot.objects)) {
    if (typeof object === "string" || !object[4]) continue;
    if (!kindColors.has(object[1])) kindColors.set(object[1], COLORS[kindColors.size % COLORS.length]);
    object[4].forEach((at, axis) => {
      bounds[axis] = { min: Math.min(bounds[axis].min, at), max: Math.max(bounds[axis].max, at) };
    });
  }

  /** @type {Map<string, WorldObject>} */
  const objects = new Map();
  /** How many snapshots have been applied to `objects`. */
  let applied = 0;
  let chosen = "";

  function applySnapshots() {
    const wanted = slider.valueAsNumber + 1;
    if (wanted < applied) {
      objects.clear();
      applied = 0;
    }
    for (; applied < wanted; applied++) {
      for (const object of snapshots[applied].objects) {
        if (typeof object === "string") objects.delete(object);
        else objects.set(object[0], object);
      }
    }
  }

  /** The objects that have a position, each with its place on the map. Both axes have the same scale. */
  function placed() {
    const [across, up] = [...axes.value].map((letter) => "xyz".indexOf(letter));
    const spans = [across, up].map((axis) => bounds[axis].max - bounds[axis].min || 1);
    const scale = Math.min((map.clientWidth - 2 * MARGIN) / spans[0], (map.clientHeight - 2 * MARGIN) / spans[1]);
    /** @type {(position: number[], axis: number) => number} */
    const offset = (position, axis) => (position[axis] - (bounds[axis].min + bounds[axis].max) / 2) * scale;
    return [...objects.values()].flatMap(([id, kind, , , position]) => {
      if (!position) return [];
      const [x, y] = [map.clientWidth / 2 + offset(position, across), map.clientHeight / 2 - offset(position, up)];
      return [{ id, kind, x, y }];
    });
  }

  function drawMap() {
    [map.width, map.height] = [map.clientWidth * devicePixelRatio, map.clientHeight * devicePixelRatio];
    const [pen, dots] = [map.getContext("2d"), placed()];
    if (!pen) return;
    pen.scale(devicePixelRatio, devicePixelRatio);
    const radius = dots.length > 500 ? 1.5 : 3.5;
    for (const { kind, x, y } of dots) {
      pen.fillStyle = kindColors.get(kind) ?? "";
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
      pen.fill();
    }
    const dot = dots.find(({ id }) => id === chosen);
    if (dot) {
      pen.strokeStyle = "#fff";
      pen.beginPath();
      pen.arc(dot.x, dot.y, 9, 0, 2 * Math.PI);
      pen.stroke();
    }
  }

  function showFields() {
    const [title, table, object] = [byId("chosen", HTMLElement), byId("fields", HTMLElement), objects.get(chosen)];
    table.replaceChildren();
    if (!object) {
      title.textContent = chosen ? `${chosen} is not there at this tick` : "Choose an object to see its fields";
      return;
    }
    const [id, kind, owner, parent, , values] = object;
    title.textContent = `${id} ${kind}`;
    if (owner !== null) table.append(row(["owner", `client ${owner}`]));
    if (parent !== null) table.append(row(["parent", parent]));
    for (const [state, texts] of values) {
      const { name, fields } = states[state];
      if (fields.length === 0) table.append(row([name, texts.join()]));
      fields.forEach((field, index) => table.append(row([`${name}.${field}`, texts[index]])));
    }
  }

  function listObjects() {
    const wanted = filter.value.trim().toLowerCase();
    const matches = [...objects.values()].filter(([id, kind]) => `${id} ${kind}`.toLowerCase().includes(wanted));
    const list = byId("objects", HTMLElement);
    list.replaceChildren(...matches.slice(0, MAX_LISTED).map(([id, kind]) => button(`${id} ${kind}`, () => choose(id))));
    if (matches.length > MAX_LISTED) list.append(`and ${readable(matches.length - MAX_LISTED)} more`);
  }

  /** @param {string} id */
  function choose(id) {
    chosen = id;
    drawMap();
    showFields();
  }

  function update() {
    applySnapshots();
    byId("tick", HTMLElement).textContent = `tick ${snapshots[slider.valueAsNumber].tick}`;
    choose(chosen);
    listObjects();
  }

  /**
   * Moves the slider to the first snapshot that has what happened in a tick.
   * @param {number} tick
   */
  function goTo(tick) {
    const index = snapshots.findIndex((snapshot) => snapshot.tick >= tick);
    slider.valueAsNumber = index < 0 ? snapshots.length - 1 : index;
    update();
  }

  map.addEventListener("click", ({ offsetX, offsetY }) => {
    const near = placed().map(({ id, x, y }) => ({ id, distance: Math.hypot(x - offsetX, y - offsetY) }));
    choose(near.filter(({ distance }) => distance < MARGIN).sort((a, b) => a.distance - b.distance)[0]?.id ?? "");
  });
  slider.addEventListener("input", update);
  filter.addEventListener("input", listObjects);
  axes.addEventListener("change", drawMap);
  new ResizeObserver(drawMap).observe(map);

  const [, y, z] = bounds.map(({ min, max }) => max - min);
  axes.value = z > y ? "xz" : "xy";
  slider.max = String(snapshots.length - 1);
  byId("kinds", HTMLElement).append(...[...kindColors].map(([kind, color]) => element("span", swatch(color), kind)));
  const stride = snapshots.length > 1 ? snapshots[1].tick - snapshots[0].tick : 1;
  byId("sampling", HTMLElement).textContent = [
    kindColors.size === 0 ? "No object has a position field." : "",
    stride > 1 ? `The slider steps by ${readable(stride)} ticks. For every tick, report on less with --from and --to.` : "",
    hasLeftOut ? "The world is too large for one page, so some objects are left out." : "",
  ].join(" ");
  goTo(snapshots[snapshots.length >> 1].tick);

  return { goTo, choose };
})();
