// Small views that several panels use.

import { h } from './dom.js';

/** @import {Child, Props} from './dom.js' */

/** Outlines on a 16 by 16 grid. */
const ICONS = {
  check: 'M3.5 8.5l3 3 6-7',
  cross: 'M4.5 4.5l7 7m0-7l-7 7',
  dots: 'M4 8h.01M8 8h.01M12 8h.01',
  down: 'M8 3.5v9M4.5 9L8 12.5 11.5 9',
  dash: 'M4 8h8',
  circle: 'M8 3a5 5 0 100 10A5 5 0 008 3',
  alert: 'M8 2.5l6 11H2zM8 7v3m0 1.8v.01',
  play: 'M5 3.5v9l7.5-4.5z',
  pause: 'M5.5 3.5v9m5-9v9',
  step: 'M4 3.5v9L10 8zm8.5 0v9',
  back: 'M10 3.5L5.5 8l4.5 4.5',
  forward: 'M6 3.5L10.5 8 6 12.5',
  turn: 'M13 8a5 5 0 11-1.6-3.7M12 2v2.8H9.2',
  clock: 'M8 2a6 6 0 100 12A6 6 0 008 2m0 3v3l2 1.5',
  gauge: 'M2.8 12a6 6 0 1110.4 0M8 9.5L10.5 6',
  copy: 'M6 6h7v7H6zM3.5 10H3V3h7v.5',
  shield: 'M8 2l5 2v4c0 3-2 5-5 6-3-1-5-3-5-6V4z',
  disk: 'M3 4.5c0-2.6 10-2.6 10 0s-10 2.6-10 0v7c0 2.6 10 2.6 10 0v-7',
  moon: 'M13.5 9.5A5.8 5.8 0 016.5 2.5a5.8 5.8 0 107 7z',
};

/** @typedef {keyof typeof ICONS} Icon */
/** @typedef {'good' | 'busy' | 'bad' | 'plain'} Tone */

/** @param {Icon} name */
export function icon(name) {
  return h('svg.icon', { viewBox: '0 0 16 16', 'aria-hidden': true }, h('path', { d: ICONS[name] }));
}

/** @param {Tone} tone @param {Icon} symbol @param {string} text @param {Props} props */
export function badge(tone, symbol, text, props = {}) {
  return h(`span.badge.${tone}`, props, icon(symbol), text);
}

/**
 * One that is unavailable can still be focused, so the keyboard never loses its place. A double click or a held key
 * acts once, even if another button has taken the place of the first, unless the button `repeats`.
 * @param {Props & {onclick: () => void, unavailable?: boolean, repeats?: boolean}} props
 * @param {Child[]} label
 */
export function button({ unavailable = false, repeats = false, onclick, ...props }, ...label) {
  const once = {
    onclick: (/** @type {MouseEvent} */ { detail }) => {
      if (!detail || detail % 2 === 1) onclick();
    },
    onkeydown: (/** @type {KeyboardEvent} */ event) => {
      if (event.repeat && event.key === 'Enter') event.preventDefault();
    },
  };
  const behaviour = unavailable ? { 'aria-disabled': true } : repeats ? { onclick } : once;
  return h('button', { type: 'button', ...props, ...behaviour }, ...label);
}

/** @param {Icon} symbol @param {string} label @param {Props & {onclick: () => void}} props */
export function iconButton(symbol, label, props) {
  return button({ class: 'square', 'aria-label': label, title: label, ...props }, icon(symbol));
}

/**
 * Leads to a part of the page, as a link cannot, since the fragment holds the address.
 * @param {string} id @param {Props} props @param {Child[]} label
 */
export function jumpButton(id, props, ...label) {
  const onclick = () => {
    document.getElementById(id)?.focus({ preventScroll: true });
    document.getElementById(id)?.scrollIntoView();
  };
  return button({ ...props, onclick }, ...label);
}

/**
 * @param {string} label
 * @param {[value: string, text: string][]} choices
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function menu(label, choices, chosen, choose) {
  const onchange = (/** @type {any} */ event) => choose(event.target.value);
  const options = choices.map(([value, text]) => h('option', { key: value, value }, text));
  return h('select', { 'aria-label': label, value: chosen, onchange }, options);
}

/** A line would otherwise break after a flag's dashes. @param {string} text */
const withWholeFlags = (text) => text.split(/(?<= )(--?\w\S*)/).map((part, place) => (
  place % 2 ? h('span.flag', {}, part) : part));

/** @param {string} text Shell commands. */
export function command(text) {
  return h('div.command', {},
    h('pre', { tabindex: text.split('\n').length > 6 ? 0 : undefined }, withWholeFlags(text)),
    iconButton('copy', 'Copy the command', { onclick: () => navigator.clipboard.writeText(text), unavailable: !text }));
}

/** @param {import('./state.js').Outcome[]} outcomes */
export function transcript(outcomes) {
  return outcomes.map((outcome) => h('pre.outcome', {},
    outcome.command && h('span.typed', {}, `$ ${outcome.command.split('\n')[0]}`),
    outcome.warnings.map((warning) => h('span.warning', {}, `Warning: ${warning}`)),
    outcome.output && h('span', {}, outcome.output),
    outcome.error && h('span.error', {}, `Error: ${outcome.error}`)));
}

/** @param {string} text Paragraphs, with `code` and **stress**. */
export function prose(text) {
  return text.split(/\n\s*\n/).filter(Boolean).map((paragraph) => h('p', {}, phrase(paragraph)));
}

/** @param {string} text */
export function phrase(text) {
  return text.split(/(`[^`]+`|\*\*[^*]+\*\*)/).map((piece, place) => {
    if (place % 2 === 0) return piece;
    return piece.startsWith('`') ? h('code', {}, piece.slice(1, -1)) : h('strong', {}, piece.slice(2, -2));
  });
}

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

/** @param {string[]} names */
export function firstFew(names) {
  return names.slice(0, 3).join(', ') + (names.length > 3 ? ` and ${names.length - 3} more` : '');
}

/** The cluster's time, in UTC as its objects give it. @param {number} milliseconds */
export const timeOfDay = (milliseconds) => new Date(milliseconds || 0).toISOString().slice(11, 19);
