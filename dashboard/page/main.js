// The page's frame, its keyboard shortcuts, and its start.

import { fitCharts } from './charts.js';
import { checkLesson, enterLessons, lessonsPath } from './course.js';
import { h, mount } from './dom.js';
import { explorePage } from './explore.js';
import { followCluster } from './feed.js';
import { enterLab, labPage } from './lab.js';
import { lessonsPage } from './lessons.js';
import { address, followAddress, go, route } from './router.js';
import { stage } from './stage.js';
import { drawWith, holdStill, scope, state, update } from './state.js';
import { enterCluster, visit } from './target.js';
import { scrub } from './timeline.js';
import { badge, counted, icon, iconButton, jumpButton, menu, timeOfDay } from './widgets.js';

/**
 * @typedef {object} Tab
 * @property {string} view The first part of its addresses.
 * @property {string} label
 * @property {() => import('./dom.js').View} draw
 * @property {() => string[]} [path] Where in the view its link leads.
 * @property {() => void} [enter] Called at each change of address within the view, the first included.
 */

/** @type {Tab[]} */
const TABS = [
  { view: 'cluster', label: 'Cluster', draw: () => stage(null), path: () => [state.namespace], enter: enterCluster },
  { view: 'lessons', label: 'Lessons', draw: lessonsPage, path: lessonsPath, enter: enterLessons },
  { view: 'lab', label: 'Lab', draw: labPage, enter: enterLab },
  { view: 'explore', label: 'Explore', draw: explorePage },
];

const currentTab = () => TABS.find(({ view }) => view === route.view);

/** @param {Tab} tab */
const homeOf = ({ view, path }) => [view, ...(path?.() ?? [])];

function arrive() {
  const tab = currentTab();
  if (!tab) return go(homeOf(TABS[0]), {}, { replace: true });
  tab.enter?.();
  document.title = [...route.path.toReversed(), tab.label, 'skiff'].join(' · ');
  update();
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

/** @param {Tab} tab @param {number} place */
function tabLink(tab, place) {
  const title = `${tab.label} ( ${place + 1} )`;
  return h('a', { href: address(homeOf(tab)), 'aria-current': tab === currentTab() && 'page', title }, tab.label);
}

function masthead() {
  const { controls, namespace } = state;
  const names = [...new Set([...state.cluster.namespaces(), namespace])];
  const paused = controls?.controllers.filter((controller) => controller.paused).map(({ name }) => name) ?? [];
  const whoIsPaused = paused.length > 2 ? counted(paused.length, 'controller') : paused.join(', ');
  return h('header.masthead', {},
    h('span.brand', {}, h('img', { src: 'icon.svg', alt: '' }), 'skiff'),
    h('nav.tabs', { 'aria-label': 'Views' }, TABS.map(tabLink)),
    controls && route.view === 'cluster' && scope() !== null && h('label.namespace', {}, h('span', {}, 'Namespace'),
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

/** @type {Element[]} */
let revealed = [];

/** Scrolls its list alone, and never the page, where the scrubber would slip away. @param {Element} row */
function revealWrite(row) {
  const list = /** @type {Element} */ (row.closest('.writes'));
  const [inner, outer] = [row, list].map((element) => element.getBoundingClientRect());
  list.scrollTop += Math.min(inner.top - outer.top, Math.max(0, inner.bottom - outer.bottom));
}

/** Scrolls to the write being looked at or to the present, and to a lesson's newest part, when they change. */
function reveal() {
  const newest = '.write.current, .writes .present, .question.due, .trouble, .feedback:has(b), .then + .row .primary';
  const wanted = [...document.querySelectorAll(newest)];
  for (const element of wanted.filter((each) => !revealed.includes(each))) {
    if (element.closest('.writes')) revealWrite(element);
    else element.scrollIntoView({ block: 'nearest' });
  }
  revealed = wanted;
}

/** @type {Map<string, () => void>} */
const SHORTCUTS = new Map(Object.entries({
  '[': () => scrub(-1),
  ']': () => scrub(1),
  Escape: () => update({ version: Infinity }),
  ...Object.fromEntries(TABS.map((tab, place) => [place + 1, () => go(homeOf(tab))])),
}));

document.addEventListener('keydown', (event) => {
  const typing = /** @type {Element} */ (event.target).matches('select, input:not([type=range])');
  if (!typing && !event.metaKey && event.ctrlKey === event.altKey) SHORTCUTS.get(event.key)?.();
});

// A button that moved between being pressed and let go would lose the click.
addEventListener('pointerdown', (event) => {
  holdStill(event.button === 0 && /** @type {Element} */ (event.target).closest('button, a') !== null);
});
for (const end of ['pointerup', 'pointercancel', 'contextmenu', 'blur']) addEventListener(end, () => holdStill(false));
addEventListener('resize', fitCharts);

const theme = localStorage.getItem('theme');
if (theme) document.documentElement.dataset.theme = theme;

const render = mount(/** @type {Element} */ (document.getElementById('app')));
drawWith(() => {
  const lost = state.connection === 'lost';
  const skip = jumpButton('main', { class: 'skip' }, 'Skip to the content');
  render(skip, masthead(), lost && lostBanner(), currentTab()?.draw());
  reveal();
  fitCharts();
});
followAddress(arrive);
followCluster(() => {
  if (route.view === 'cluster') enterCluster();
  checkLesson();
});
