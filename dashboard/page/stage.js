// The cluster's three columns: controls or a lesson, the picture, and the timeline.

import { commandFor, perform } from './actions.js';
import { charts } from './charts.js';
import { controlsPanel } from './controls.js';
import { h } from './dom.js';
import { nodeCards } from './node-cards.js';
import { cardsView, paint, podKey, stuckShortcuts, troublesView } from './picture.js';
import { address, go, route } from './router.js';
import { sampleDeployment } from './samples.js';
import { Scene } from './scene.js';
import { samplesOf } from './series.js';
import { scope, state, update } from './state.js';
import { namespaceTroubles, reference } from './stuck-workloads.js';
import { candidatesIn, choose, target, visit } from './target.js';
import { scrubber, timeline } from './timeline.js';
import { button, command, icon, iconButton, jumpButton, transcript } from './widgets.js';
import { workloadCards } from './workload-cards.js';

/** @import {Child, View} from './dom.js' */

/** @param {string} heading @param {Child[]} rest */
const notice = (heading, ...rest) => h('div.empty', { key: 'empty' }, h('h2', {}, heading), ...rest);

/** @param {Scene} scene @param {boolean} inLesson */
function emptyView(scene, inLesson) {
  if (!state.controls) return notice('Looking for the cluster…');
  if (scope() === null) return notice('The cluster has no nodes');
  if (state.version !== Infinity) return notice('No workload existed at this point');
  if (inLesson) {
    return notice('No workload to draw',
      h('p', {}, 'The timeline shows every write in this lesson’s namespace, whatever its kind.'));
  }
  const elsewhere = state.cluster.busyNamespace();
  const onward = elsewhere && button({ onclick: () => visit(elsewhere) }, `Go to “${elsewhere}”`);
  const namespace = scene.named('Namespace', state.namespace);
  if (!namespace) return notice(`There is no namespace “${state.namespace}”`, onward);
  if (namespace.deleting) return notice(`No workload is left in “${state.namespace}”`, onward);
  const actions = [{ apply: sampleDeployment('web') }];
  return notice(`No workload in “${state.namespace}” yet`,
    h('img', { src: 'icon.svg', alt: '' }),
    h('p', {}, 'Create one and watch the controllers build it. What you do in a terminal shows here at once.'),
    h('div.row', {},
      button({ class: 'primary', onclick: () => perform(actions) }, 'Create a sample'),
      button({ onclick: () => go(['lessons']) }, 'Take a lesson'),
      onward),
    command(commandFor(actions)));
}

function consoleView() {
  return h('div.console', { role: 'log', 'aria-label': 'Result' }, state.outcomes.length > 0 && [
    h('div.transcript', {}, transcript(state.outcomes)),
    iconButton('cross', 'Dismiss the result', { onclick: () => update({ outcomes: [] }) }),
  ]);
}

function arrangements() {
  /** @param {string} label @param {string | undefined} by */
  const link = (label, by) => h('a', {
    href: address([route.view, ...route.path], { ...route.query, by }),
    'aria-current': (scope() === null) === Boolean(by) && 'page',
  }, label);
  return h('nav.tabs', { 'aria-label': 'Picture' }, link('By workload', undefined), link('By node', 'node'));
}

/** @param {Scene} scene As it was at the write being looked at. @param {Scene} present @param {boolean} inLesson */
function byWorkload(scene, present, inLesson) {
  // A lesson has no controls to mislead, so its charts are for whatever Deployment there is.
  const deployments = candidatesIn(scene).filter((each) => each.kind === 'Deployment');
  const charted = deployments.find((each) => reference(each) === target()) ?? (inLesson ? deployments[0] : undefined);
  const now = Date.parse(state.controls?.clock.now ?? '');
  const past = charted ? samplesOf(charted.uid, state.cluster.present(scope())) : [];
  const samples = charted && !past.length ? [{ ...scene.workloadOf(charted), version: 0, time: now }] : past;
  for (const workload of candidatesIn(scene)) {
    const revisions = [present, scene].map((each) => each.revisionsOf(workload));
    const vanished = workload === charted ? samples.toReversed().flatMap(({ sets }) => sets) : [];
    paint(workload.uid, [...revisions[0], ...vanished, ...revisions[1]]);
  }
  const chosen = charted ? reference(charted) : target();
  return {
    chosen,
    cards: workloadCards(scene, {
      chosen,
      charts: charted && charts(samples, now, state.version),
      chooser(workload) {
        const moot = reference(workload) === chosen || (inLesson && workload.kind !== 'Deployment');
        return moot ? null : () => choose(reference(workload));
      },
    }),
  };
}

/** @param {Scene} scene @param {Scene} present @param {boolean} inLesson */
function picture(scene, present, inLesson) {
  const acts = !inLesson && scene === present;
  const byNode = scope() === null;
  const { cards, chosen } = byNode
    ? { cards: nodeCards(scene, acts), chosen: '' }
    : byWorkload(scene, present, inLesson);
  const namespace = byNode ? undefined : scene.named('Namespace', state.namespace);
  return [
    h('header', {}, arrangements(),
      !inLesson && jumpButton('sidebar', { class: 'to-controls' }, 'Controls', icon('down')),
      stuckShortcuts(cards)),
    namespace && troublesView(namespaceTroubles(namespace, scene), acts ? namespace.uid : null),
    cards.length
      ? h('div.deck', { class: byNode ? 'nodes' : '' }, cardsView(cards, acts, chosen))
      : emptyView(scene, inLesson),
    cards.length > 0 && podKey(),
  ];
}

/** @param {View | null} lesson Shown in place of the controls. */
export function stage(lesson) {
  const present = new Scene(state.cluster.present(scope()).things, state.controls);
  const { things, writes, place } = state.cluster.at(scope(), state.version);
  const scene = state.version === Infinity ? present : things && new Scene(things);
  const label = lesson ? 'Lesson' : 'Controls';
  return h('div.stage', { class: lesson ? 'teaching' : '' },
    h('aside.sidebar', { id: 'sidebar', tabindex: -1, 'aria-label': label, 'aria-busy': state.busy },
      lesson ?? controlsPanel(scope() === null ? null : present)),
    h('main', { id: 'main', tabindex: -1 },
      h('div.cards', { key: `cards of ${scope()}` }, scene
        ? picture(scene, present, lesson !== null)
        : notice('No picture reaches back this far', h('p', {}, 'Of that time, only people’s writes are kept.'))),
      !lesson && consoleView(),
      scrubber(writes, place)),
    timeline(writes, place));
}
