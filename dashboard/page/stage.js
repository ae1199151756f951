// The cluster's three columns: controls or a lesson, the picture, and the timeline.

import { commandFor, perform } from './actions.js';
import { charts } from './charts.js';
import { podsByOwner, workloadsIn } from './cluster.js';
import { controlsPanel } from './controls.js';
import { h } from './dom.js';
import { deploymentCard, podKey } from './picture.js';
import { amend, go, route } from './router.js';
import { sampleDeployment } from './samples.js';
import { samplesOf } from './series.js';
import { state, update } from './state.js';
import { scrubber, timeline } from './timeline.js';
import { button, command, iconButton, transcript } from './widgets.js';

/** @import {View} from './dom.js' */

/** @param {string} namespace */
export function visit(namespace) {
  go(['cluster', namespace]);
}

/** Follows the address #/cluster/NAMESPACE. */
export function enterNamespace() {
  const [namespace] = route.path;
  if (namespace) {
    if (namespace !== state.namespace) update({ namespace, version: Infinity });
  } else if (state.controls) {
    go(['cluster', state.namespace || (state.cluster.busyNamespace() ?? 'default')], route.query, { replace: true });
  }
}

/** @param {boolean} inLesson */
function emptyView(inLesson) {
  if (!state.controls) return h('div.empty', {}, h('h2', {}, 'Looking for the cluster…'));
  if (state.version !== Infinity) return h('div.empty', {}, h('h2', {}, 'No Deployment existed at this point'));
  if (inLesson) {
    return h('div.empty', {}, h('h2', {}, 'No Deployment to draw'),
      h('p', {}, 'The timeline shows every write in this lesson’s namespace, whatever its kind.'));
  }
  const actions = [{ apply: sampleDeployment('web') }];
  const elsewhere = state.cluster.busyNamespace();
  return h('div.empty', {},
    h('img', { src: 'icon.svg', alt: '' }),
    h('h2', {}, `No Deployment in “${state.namespace}” yet`),
    h('p', {}, 'Create one and watch the controllers build it. What you do in a terminal shows here at once.'),
    h('div.row', {},
      button({ class: 'primary', onclick: () => perform(actions) }, 'Create a sample'),
      button({ onclick: () => go(['lessons']) }, 'Take a lesson'),
      elsewhere && button({ onclick: () => visit(elsewhere) }, `Go to “${elsewhere}”`)),
    command(commandFor(actions)));
}

function consoleView() {
  return h('div.console', { role: 'log', 'aria-label': 'Result' }, state.outcomes.length > 0 && [
    h('div.transcript', {}, transcript(state.outcomes)),
    iconButton('cross', 'Dismiss the result', { onclick: () => update({ outcomes: [] }) }),
  ]);
}

/** @param {View | null} lesson Shown in place of the controls. */
export function stage(lesson) {
  const present = state.cluster.present(state.namespace);
  const shown = state.cluster.at(state.namespace, state.version);
  const workloads = workloadsIn(shown.things);
  const current = state.version === Infinity ? workloads : workloadsIn(present.things);
  /** @param {typeof workloads} among */
  const selected = (among) => among.find(({ deployment }) => deployment.name === route.query.deployment) ?? among[0];
  const pods = podsByOwner(shown.things);
  const now = Date.parse(state.controls?.clock.now ?? '');

  const cards = workloads.map((workload) => {
    const { uid, name } = workload.deployment;
    const select = () => amend({ deployment: name });
    if (workload !== selected(workloads)) return deploymentCard(workload, pods, select, null);
    const past = samplesOf(uid, present);
    const samples = past.length ? past : [{ ...workload, version: 0, time: now }];
    return deploymentCard(workload, pods, null, charts(samples, now, state.version));
  });
  return h('div.stage', { class: lesson ? 'teaching' : '' },
    h('aside.sidebar', { 'aria-label': lesson ? 'Lesson' : 'Controls', 'aria-busy': state.busy },
      lesson ?? controlsPanel(selected(current))),
    h('main', { id: 'main', tabindex: -1 },
      h('div.cards', {}, cards.length ? [...cards, podKey()] : emptyView(lesson !== null)),
      !lesson && consoleView(),
      scrubber(shown.writes, shown.place)),
    timeline(shown.writes, shown.place));
}
