// The chart of bytes over time, and the table that explains the chosen part of it.
/* global COLORS, button, byId, data, element, readable, row, uPlot, worldView */

/**
 * @typedef {{kind?: string, state?: string, field?: string, call?: string}} Expense
 * @typedef {{first: number, last: number, peak: number, packetBytes: number, joins: number,
 *   costs: [expense: number, bits: number, count: number][], objects: [id: string, bits: number][]}} Bucket
 * @typedef {{protocol: string, facts: [string, string][], method: string, tickRate: number, expenses: Expense[],
 *   buckets: Bucket[]}} Traffic
 */

(() => {
  const MAX_ROWS = 100;
  const MAX_OBJECTS = 8;
  const MAX_SPIKES = 10;
  const HEIGHT = 270;

  const { protocol, facts, method, tickRate, expenses, buckets } = /** @type {Traffic} */ (data("traffic"));
  const [grouping, holder] = [byId("grouping", HTMLSelectElement), byId("chart", HTMLElement)];

  /** @param {Bucket} bucket */
  const ticksOf = (bucket) => bucket.last - bucket.first + 1;
  /** @param {Bucket} bucket */
  const bitsOf = (bucket) => bucket.costs.reduce((sum, [, bits]) => sum + bits, 0);

  /**
   * The name under which an expense is shown.
   * @param {Expense} expense
   */
  function nameOf({ kind, state, field, call }) {
    if (call !== undefined) return grouping.value === "call" || grouping.value === "field" ? `${call}()` : "(calls)";
    return { kind, state, field, call: field && "(states)" }[grouping.value] ?? "(the rest)";
  }

  /**
   * The bytes of each name in each bucket, and how often it was sent there. The costliest name is first.
   * @returns {{name: string, bytes: number[], counts: number[], total: number}[]}
   */
  function group() {
    const [names, groups] = [expenses.map(nameOf), new Map()];
    buckets.forEach((bucket, index) => {
      for (const [expense, bits, count] of bucket.costs) {
        const name = names[expense];
        if (!groups.has(name)) {
          groups.set(name, { name, bytes: buckets.map(() => 0), counts: buckets.map(() => 0), total: 0 });
        }
        groups.get(name).bytes[index] += bits / 8;
        groups.get(name).counts[index] += count;
        groups.get(name).total += bits / 8;
      }
    });
    return [...groups.values()].sort((a, b) => b.total - a.total);
  }

  let groups = group();
  /** The first and the last of the chosen buckets. */
  let chosen = [0, buckets.length - 1];
  /** @type {uPlot | undefined} */
  let chart;

  /** @param {number[]} numbers */
  const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
  /** @param {number[]} bytes */
  const perSecond = (bytes) => bytes.map((it, index) => (it * tickRate) / ticksOf(buckets[index]));
  const isWhole = () => chosen[1] - chosen[0] === buckets.length - 1;

  /** Lists what the chosen buckets were spent on. For a part of the recording, what is most above its median is first. */
  function explain() {
    const part = buckets.slice(chosen[0], chosen[1] + 1);
    const [first, last, seconds] = [part[0].first, part[part.length - 1].last, sum(part.map(ticksOf)) / tickRate];
    const rows = groups.map(({ name, bytes, counts }) => {
      const [spent, count] = [bytes, counts].map((numbers) => sum(numbers.slice(chosen[0], chosen[1] + 1)));
      const usual = perSecond(bytes).sort((a, b) => a - b)[buckets.length >> 1] * seconds;
      return { name, spent, count, excess: isWhole() ? 0 : Math.round(spent - usual) };
    });
    const total = sum(rows.map(({ spent }) => spent));
    const shown = rows.filter(({ count }) => count > 0).sort((a, b) => b.excess - a.excess || b.spent - a.spent);
    const span = first === last ? `Tick ${first}` : `Ticks ${first} to ${last}`;
    byId("selection", HTMLElement).textContent = `${span}: ${readable(total)} bytes`;
    const [packets, joins] = [sum(part.map((it) => it.packetBytes)), sum(part.map((it) => it.joins))];
    byId("packets", HTMLElement).textContent = [
      packets > 0 ? `The packets had ${readable(packets)} bytes for each client.` : "",
      joins > 0 ? `Clients that joined, and were sent all that they see: ${readable(joins)}.` : "",
    ].join(" ");
    byId("causes", HTMLElement).replaceChildren(
      ...shown.slice(0, MAX_ROWS).map(({ name, spent, count, excess }) => {
        const share = `${((100 * spent) / (total || 1)).toFixed(1)}%`;
        return row([name, readable(spent), share, readable(count), excess > 0 ? `+${readable(excess)}` : ""]);
      }),
    );
    listObjects(part);
  }

  /**
   * Offers the objects that cost most in some buckets. Each leads to the map, at the bucket in which it cost most.
   * @param {Bucket[]} part
   */
  function listObjects(part) {
    /** @type {Map<string, {total: number, most: number, tick: number}>} */
    const objects = new Map();
    for (const { objects: named, peak } of part) {
      for (const [id, bits] of named) {
        const known = objects.get(id) ?? { total: 0, most: 0, tick: peak };
        objects.set(id, { ...known, ...(bits > known.most && { most: bits, tick: peak }), total: known.total + bits });
      }
    }
    const costliest = [...objects].sort((a, b) => b[1].total - a[1].total).slice(0, MAX_OBJECTS);
    const buttons = costliest.map(([id, { total, tick }]) =>
      // A bucket names only its costliest objects, so the sum over several is a lower bound.
      button(`${id}: ${part.length > 1 ? "at least " : ""}${readable(total / 8)} bytes`, () => {
        worldView.goTo(tick);
        worldView.choose(id);
      }),
    );
    byId("costliest", HTMLElement).replaceChildren(...buttons);
  }

  /** @param {number} index */
  function chooseBucket(index) {
    chosen = [index, index];
    explain();
    worldView.goTo(buckets[index].peak);
    chart?.redraw(false);
  }

  /** @param {uPlot} plot */
  function markChosen({ ctx, bbox, valToPos }) {
    if (chosen[0] !== chosen[1]) return;
    ctx.fillStyle = "#fff4";
    ctx.fillRect(valToPos(buckets[chosen[0]].first, "x", true) - 4, bbox.top, 8, bbox.height);
  }

  /** @param {uPlot} plot */
  function followZoom({ series: [{ idxs }] }) {
    if (!idxs || idxs[0] > idxs[1]) return;
    chosen = [...idxs];
    explain();
  }

  function drawChart() {
    const named = groups.slice(0, COLORS.length - 1);
    const others = buckets.map((_, index) => sum(groups.slice(named.length).map(({ bytes }) => bytes[index])));
    const layers = [...named, ...(groups.length > named.length ? [{ name: "(others)", bytes: others }] : [])];
    const rates = layers.map(({ bytes }) => perSecond(bytes));
    const tops = rates.map((_, layer) => buckets.map((_, at) => sum(rates.slice(0, layer + 1).map((it) => it[at]))));
    /** @type {(values: number[]) => uPlot.Series.Value} */
    const valueIn = (values) => (_plot, _value, _series, index) => (index === null ? "" : readable(values[index]));

    // The layers are stacked by drawing the highest first.
    /** @type {{series: uPlot.Series, values: number[]}[]} */
    const lines = layers
      .map(({ name }, layer) => ({
        series: { label: name, stroke: COLORS[layer], fill: COLORS[layer], value: valueIn(rates[layer]) },
        values: tops[layer],
      }))
      .reverse();
    const packets = perSecond(buckets.map(({ packetBytes }) => packetBytes));
    if (packets.some((bytes) => bytes > 0)) {
      lines.push({ series: { label: "packets for each client, measured", stroke: "#fff", value: valueIn(packets) }, values: packets });
    }

    const axis = { stroke: "#98a3b3", grid: { stroke: "#333b47", width: 1 }, ticks: { show: false } };
    const kept = chosen;
    chart?.destroy();
    chart = new uPlot(
      {
        width: holder.clientWidth,
        height: HEIGHT,
        scales: { x: { time: false }, y: { range: (_plot, _min, max) => [0, 1.05 * max || 1] } },
        axes: [axis, { ...axis, size: 70 }],
        series: [{ label: "tick" }, ...lines.map(({ series }) => ({ ...series, points: { show: false } }))],
        cursor: { points: { show: false }, y: false },
        hooks: {
          draw: [markChosen],
          // The chart sets its scale once as it starts, which must not undo the choice.
          ready: [(plot) => (plot.hooks.setScale = [(_, key) => key === "x" && followZoom(plot)])],
        },
      },
      [buckets.map(({ first }) => first), ...lines.map(({ values }) => values)],
      holder,
    );
    chart.over.addEventListener("click", () => {
      const index = chart?.cursor.idx;
      if (typeof index === "number") chooseBucket(index);
    });
    chosen = kept;
    explain();
  }

  /** The buckets that are costlier than their neighbours, with the costliest first. */
  const levels = perSecond(buckets.map((bucket) => Math.max(bitsOf(bucket) / 8, bucket.packetBytes)));
  const spikes = [...levels.keys()]
    .filter((index) => levels[index] > (levels[index - 1] ?? -1) && levels[index] >= (levels[index + 1] ?? -1))
    .sort((a, b) => levels[b] - levels[a])
    .slice(0, MAX_SPIKES);
  let nextSpike = 0;

  byId("spike", HTMLElement).addEventListener("click", () => chooseBucket(spikes[nextSpike++ % spikes.length]));
  byId("whole", HTMLElement).addEventListener("click", () => {
    [chosen, nextSpike] = [[0, buckets.length - 1], 0];
    drawChart();
  });
  grouping.addEventListener("change", () => {
    groups = group();
    drawChart();
  });
  new ResizeObserver(() => chart?.setSize({ width: holder.clientWidth, height: HEIGHT })).observe(holder);

  document.title = byId("title", HTMLElement).textContent = `A recording of ${protocol}`;
  byId("method", HTMLElement).textContent = method;
  byId("facts", HTMLElement).append(...facts.map(([label, fact]) => element("div", element("dt", label), element("dd", fact))));
  drawChart();
})();
