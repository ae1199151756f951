// The page's frame, its keyboard shortcuts, and its start.

import { h, mount } from './dom.js';
import { followCluster } from './feed.js';
import { labPage } from './lab.js';
import { catalogue, checkLesson, lessonNamespace, lessonPanel, listLessons } from './lessons.js';
import { stage } from './stage.js';
import { drawWith, state, update, visit } from './state.js';
import { scrub } from './timeline.js';
import { badge, button, counted, icon, iconButton, menu, timeOfDay } from './widgets.js';

/** @type {[typeof state.tab, string][]} */
const TABS = [['cluster', 'Cluster'], ['lessons', 'Lessons'], ['lab', 'Lab']];

/** @param {typeof state.tab} tab */
function openTab(tab) {
  const namespace = lessonNamespace();
  if (tab === 'lessons' && namespace) visit(namespace);
  if (tab === 'lessons') listLessons();
  update({ tab });
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  dataset.theme = dark ? 'light' : 'dark';
  localStorage.setItem('theme', dataset.theme);
}

function connectionBadge() {
  if (state.connection === 'live') return badge('good', 'check', 'Connected');
  return state.connection === 'lost' ? badge('bad', 'alert', 'Disconnected') : badge('busy', 'dots', 'Connecting');
}

function masthead() {
  const { controls, namespace } = state;
  const names = [...new Set([...state.cluster.namespaces(), namespace])];
  const paused = controls?.controllers.filter((controller) => controller.paused).map(({ name }) => name) ?? [];
  const whoIsPaused = paused.length > 2 ? counted(paused.length, 'controller') : paused.join(', ');
  return h('header.masthead', {},
    h('span.brand', {}, h('img', { src: 'icon.svg', alt: '' }), 'skiff'),
    h('nav', { 'aria-label': 'Views' }, TABS.map(([tab, label], place) => button(
      { 'aria-current': tab === state.tab && 'page', title: `${label} ( ${place + 1} )`, onclick: () => openTab(tab) },
      label))),
    controls && state.tab !== 'lab' && h('label.namespace', {}, h('span', {}, 'Namespace'),
      menu('Namespace', names.map((name) => [name, name]), namespace, visit)),
    h('div.standing', {},
      paused.length > 0 && badge('busy', 'pause', `Paused: ${whoIsPaused}`),
      controls?.fixes === false && badge('plain', 'alert', 'Fixes off'),
      controls && h('span.clock', { title: 'The cluster’s clock, in UTC' }, icon('clock'),
        timeOfDay(Date.parse(controls.clock.now)), controls.clock.mode === 'manual' && ' manual'),
      h('span', { role: 'status' }, connectionBadge()),
      iconButton('moon', 'Switch between light and dark', { onclick: switchTheme })));
}

function lostBanner() {
  return h('div.banner', { role: 'alert' }, icon('alert'),
    h('span', {}, h('b', {}, 'Connection lost. '),
      'What you see may be out of date. The page will reconnect by itself. ',
      h('small', {}, state.lostBecause)));
}

function content() {
  if (state.tab === 'lab') return labPage();
  if (state.tab === 'cluster') return stage(null);
  const lesson = lessonPanel();
  return lesson ? stage(lesson) : catalogue();
}

/** @type {Element[]} */
let revealed = [];

/** Scrolls to the write being looked at, and to a lesson's newest part, when they change. */
function reveal() {
  const newest = '.write.current, .question.due, .feedback:has(b), .then + .row .primary';
  const wanted = [...document.querySelectorAll(newest)];
  for (const element of wanted) if (!revealed.includes(element)) element.scrollIntoView({ block: 'nearest' });
  revealed = wanted;
}

/** @type {Map<string, () => void>} */
const SHORTCUTS = new Map(Object.entries({
  '[': () => scrub(-1),
  ']': () => scrub(1),
  Escape: () => update({ version: Infinity }),
  ...Object.fromEntries(TABS.map(([tab], place) => [place + 1, () => openTab(tab)])),
}));

document.addEventListener('keydown', (event) => {
  const typing = /** @type {Element} */ (event.target).matches('select, input:not([type=range])');
  if (!typing && !event.metaKey && event.ctrlKey === event.altKey) SHORTCUTS.get(event.key)?.();
});

const theme = localStorage.getItem('theme');
if (theme) document.documentElement.dataset.theme = theme;

const render = mount(/** @type {Element} */ (document.getElementById('app')));
drawWith(() => {
  const lost = state.connection === 'lost';
  render(h('a.skip', { href: '#main' }, 'Skip to the content'), masthead(), lost && lostBanner(), content());
  reveal();
});
followCluster(checkLesson);
