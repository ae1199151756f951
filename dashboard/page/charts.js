// Replicas by revision between the rollout's bounds, and load against the autoscaler's target.

import { h } from './dom.js';
import { colourOf } from './picture.js';
import { groupBy } from './scene.js';
import { loadOn } from './series.js';
import { update } from './state.js';
import { menu, timeOfDay } from './widgets.js';

/** @import {Child} from './dom.js' */
/** @import {Sample} from './series.js' */
/** @import {ReplicaSet} from './workload-facts.js' */

/** With more room than this a chart is magnified. With less it is drawn narrower, so that its labels stay legible. */
const WIDEST = 640;
const NARROW = 480;
const MARGIN = { left: 42, top: 10, bottom: 22 };
const CAPTION = { width: 34, height: 13 };

/** A rollout can be over in a millisecond, so by default each change gets the same width. */
let spacing = 'change';
let width = WIDEST;

/** Call after drawing, and when the window's size has changed. */
export function fitCharts() {
  const fitting = Math.min(WIDEST, document.querySelector('.charts')?.clientWidth || width);
  if (fitting !== width) update();
  width = fitting;
}

/** @param {string} full @param {string} brief */
const label = (full, brief) => (width < NARROW ? brief : full);

/** Maps samples and values to the drawing. Each sample holds until the next. */
class Plot {
  /** @param {Sample[]} samples @param {number} now @param {number} most @param {number} height */
  constructor(samples, now, most, height) {
    this.samples = samples;
    this.height = height;
    const magnitude = 10 ** Math.floor(Math.log10(Math.max(1, most / 4)));
    this.tick = magnitude * ([1, 2, 5].find((factor) => most <= 5 * factor * magnitude) ?? 10);
    this.top = Math.max(1, most) * 1.08;
    const times = [...samples.map((sample) => sample.time), Math.max(now, samples[samples.length - 1].time + 1000)];
    const places = spacing === 'time' ? times.map((time) => time - times[0]) : times.map((_, place) => place);
    this.right = width - (width < NARROW ? 56 : 112);
    const span = this.right - MARGIN.left;
    this.edges = places.map((place) => MARGIN.left + (span * place) / places[samples.length]);
  }

  /** @param {number} value */
  y(value) {
    const base = this.height - MARGIN.bottom;
    return base - ((base - MARGIN.top) * value) / this.top;
  }

  /** @param {number[]} values */
  corners(values) {
    return values.flatMap((value, place) => [place, place + 1].map((edge) => `${this.edges[edge]} ${this.y(value)}`));
  }

  /** @param {string} style @param {number[]} low @param {number[]} high */
  band(style, low, high) {
    return h('path', { class: style, d: `M${[...this.corners(high), ...this.corners(low).reverse()].join('L')}z` });
  }

  /**
   * Names each revision that a band has been, in the middle of its roomiest stretch, if there is room.
   * @param {string[]} names At each sample. @param {number[]} low @param {number[]} high
   */
  captions(names, low, high) {
    const roomy = (/** @type {number} */ place) => this.y(low[place]) - this.y(high[place]) >= CAPTION.height;
    /** @type {Map<string, {room: number, x: number, y: number}>} */
    const best = new Map();
    for (let first = 0, last = 0; first < low.length; first = last = last + 1) {
      if (!roomy(first)) continue;
      while (low[last + 1] === low[first] && names[last + 1] === names[first] && roomy(last + 1)) last++;
      const room = this.edges[last + 1] - this.edges[first];
      if (room < (best.get(names[first])?.room ?? CAPTION.width)) continue;
      best.set(names[first], { room, x: this.edges[first] + room / 2, y: this.y(low[first]) - 4 });
    }
    return [...best].map(([name, { x, y }]) => h('text.caption', { x, y }, `rev ${name}`));
  }

  /** @param {string} style @param {(number | null)[]} values Null leaves a gap. */
  line(style, values) {
    const steps = values.map((value, place) => {
      if (value === null) return '';
      const joined = place > 0 && values[place - 1] !== null;
      return `${joined ? 'L' : 'M'}${this.edges[place]} ${this.y(value)}H${this.edges[place + 1]}`;
    });
    return h('path.line', { class: style, d: steps.join('') });
  }

  /** Names lines at their right ends, clear of each other. @param {[string, number | null, string][]} ends */
  labels(ends) {
    let above = -Infinity;
    return ends
      .flatMap(([style, value, text]) => (value === null ? [] : { style, y: this.y(value) + 4, text }))
      .sort((a, b) => a.y - b.y)
      .map(({ style, y, text }) => {
        above = Math.max(y, above + 14);
        return h('text.end', { class: style, x: this.right + 8, y: above }, text);
      });
  }

  /** @param {string} description @param {string} unit @param {number} version @param {Child[]} marks */
  draw(description, unit, version, ...marks) {
    const last = this.samples.length;
    const levels = Array.from({ length: Math.floor(this.top / this.tick) + 1 }, (_, level) => level * this.tick);
    const stamps = spacing === 'time' || last < 4 ? [0, last] : [0, Math.floor(last / 2), last];
    const shown = this.samples.findLastIndex((sample) => sample.version <= version);
    const cursor = (this.edges[shown] + this.edges[shown + 1]) / 2;
    const onclick = (/** @type {any} */ event) => {
      const box = event.currentTarget.getBoundingClientRect();
      const x = ((event.clientX - box.left) / box.width) * width;
      const clicked = Math.max(0, this.edges.findLastIndex((edge) => edge <= x));
      update({ version: this.samples[clicked]?.version ?? Infinity });
    };
    return h('svg.chart', { viewBox: `0 0 ${width} ${this.height}`, role: 'img', 'aria-label': description, onclick },
      levels.map((level) => [
        h('path.grid', { d: `M${MARGIN.left} ${this.y(level)}H${this.right}` }),
        h('text', { x: MARGIN.left - 8, y: this.y(level) + 4, 'text-anchor': 'end' }, `${level}${unit}`),
      ]),
      stamps.map((edge) => {
        const anchor = { 0: 'start', [last]: 'end' }[edge] ?? 'middle';
        const place = { x: this.edges[edge], y: this.height - 5, 'text-anchor': anchor };
        return h('text', place, edge === last ? 'now' : timeOfDay(this.samples[edge].time));
      }),
      ...marks,
      version !== Infinity && shown >= 0 && h('path.cursor', { d: `M${cursor} 0V${this.y(0)}` }));
  }
}

/** @param {string} style @param {string} text */
const keyEntry = (style, text) => h('span', {}, h('i', { class: style }), text);

/**
 * A rollback renumbers a ReplicaSet, so each colour is given with every number that it has had in the chart.
 * @param {{colour: string, names: string[]}[]} bands
 */
function revisionKey(bands) {
  return [...groupBy(bands, ({ colour }) => colour)].map(([colour, all]) => {
    const numbers = [...new Set(all[0].names.filter(Boolean))];
    const text = `rev ${numbers.length > 3 ? `…${numbers.slice(-3).join(', ')}` : numbers.join(', ')}`;
    return keyEntry(`swatch ${colour}`, all.length > 1 ? 'older' : text);
  });
}

/**
 * Available pods lie at the bottom and the rest on top, so the solid part can be read against the floor and the
 * whole against the ceiling.
 * @param {Sample[]} samples @param {number} now @param {number} version
 */
function replicaChart(samples, now, version) {
  const sets = new Map(samples.flatMap((sample) => sample.sets.toReversed()).map((set) => [set.uid, set]));
  let level = samples.map(() => 0);
  /** @param {string} style @param {(set: ReplicaSet) => number} size */
  const stack = (style, size) => [...sets.values()].map((set) => {
    const low = level;
    const versions = samples.map((sample) => sample.sets.find(({ uid }) => uid === set.uid));
    level = versions.map((then, place) => low[place] + (then ? size(then) : 0));
    const names = versions.map((then) => String(then?.revision ?? ''));
    return { style: `${style} ${colourOf(set)}`, colour: colourOf(set), names, low, high: level };
  });
  const solid = stack('available', (set) => Math.min(set.available, set.replicas));
  const pale = stack('unavailable', (set) => Math.max(0, set.replicas - set.available));
  const ceilings = samples.map((sample) => sample.deployment.ceiling);
  const plot = new Plot(samples, now, Math.max(...level, ...ceilings), 170);
  const { floor, ceiling } = samples[samples.length - 1].deployment;
  const spacings = /** @type {[string, string][]} */ ([['change', 'By change'], ['time', 'By time']]);
  return h('figure', {},
    h('figcaption', {},
      h('h3', {}, 'Replicas by revision'),
      h('div.key', {},
        revisionKey(solid),
        keyEntry('swatch hatched', 'not available')),
      menu('Spacing of the charts', spacings, spacing, (chosen) => {
        spacing = chosen;
        update();
      })),
    plot.draw(`Replicas by revision, with at most ${ceiling} in all and at least ${floor} available`, '', version,
      h('pattern', { id: 'hatch', width: 6, height: 6, patternUnits: 'userSpaceOnUse', patternTransform: 'rotate(45)' },
        h('path.hatch', { d: 'M3 0v6' })),
      [...solid, ...pale].map(({ style, low, high }) => plot.band(style, low, high)),
      pale.length > 0 && plot.band('hatching', pale[0].low, level),
      solid.flatMap(({ names, low, high }) => plot.captions(names, low, high)),
      plot.line('ceiling', ceilings),
      plot.line('floor', samples.map((sample) => sample.deployment.floor)),
      plot.labels([
        ['ceiling', ceiling, `${label('surge limit', 'max')} ${ceiling}`],
        ['floor', floor, `${label('min available', 'min')} ${floor}`],
      ])));
}

/** @param {Sample[]} samples @param {number} now @param {number} version */
function loadChart(samples, now, version) {
  const lines = /** @type {[string, (number | null)[]][]} */ ([
    ['load', samples.map(loadOn)],
    ['measured', samples.map((sample) => sample.autoscaler?.measured ?? null)],
    ['target', samples.map((sample) => sample.autoscaler?.goal ?? null)],
  ]).filter(([, values]) => values.some((value) => value !== null));
  if (!lines.length) return null;
  const plot = new Plot(samples, now, Math.max(100, ...lines.flatMap(([, values]) => values.map(Number))), 130);
  /** @type {[string, number | null, string][]} */
  const ends = lines.map(([name, values]) => [name, values.at(-1) ?? null, `${name} ${values.at(-1)}%`]);
  const latest = ends.flatMap(([, value, text]) => (value === null ? [] : text));
  const meanings = { load: 'load on each ready pod', measured: 'as the autoscaler measured', target: 'target' };
  return h('figure', {},
    h('figcaption', {},
      h('h3', {}, 'CPU against target'),
      h('div.key', {}, lines.map(([name]) => keyEntry(`stroke ${name}`, Reflect.get(meanings, name))))),
    plot.draw(`CPU as a share of the request: ${latest.join(', ')}`, '%', version,
      lines.map(([name, values]) => plot.line(name, values)),
      plot.labels(ends.map(([name, value, text]) => [name, value, label(text, `${value}%`)]))));
}

/** @param {Sample[]} samples @param {number} now @param {number} version The one being looked at. */
export function charts(samples, now, version) {
  return h('div.charts', {}, replicaChart(samples, now, version), loadChart(samples, now, version));
}
