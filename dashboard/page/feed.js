// Keeps the page's copy of the cluster current: lists once, then follows the history. After any failure it starts
// over, since the cluster that answers next may be another. It holds no connection for long.

import { call, explain } from './api.js';
import { Cluster, toWrite } from './cluster.js';
import { state, update } from './state.js';

/** How far before the page opened its pictures reach, in resourceVersions, and how far people's writes do. */
const BACKLOG = 5000;
const MEMORY = 100000;
const RETRY_MS = 750;

/** @param {() => void} onNews Called when the cluster or its controls have changed. */
export async function followCluster(onNews) {
  for (;;) {
    try {
      await followUntilGap(onNews);
    } catch (error) {
      update({ connection: 'lost', lostBecause: explain(error) });
      await new Promise((resume) => setTimeout(resume, RETRY_MS));
    }
  }
}

/** @param {() => void} onNews */
async function followUntilGap(onNews) {
  const { objects, earliest, latest } = await call('objects');
  const cluster = new Cluster(objects);
  const start = Math.max(0, earliest - BACKLOG);
  let since = start;
  for (;;) {
    const shown = state.cluster === cluster;
    const { history, controls } = await call(`history?since=${since}&wait=${shown}`);
    // The API writes an empty list as null.
    history.items ??= [];
    controls.controllers ??= [];
    controls.snapshots ??= [];
    const reached = Number(history.resourceVersion);
    if (reached < since || (history.truncated && since >= earliest)) return;
    // Until the history has caught up with the list, the two together are no true picture.
    const caughtUp = reached >= latest;
    cluster.record(history.items);
    since = reached;
    if (!caughtUp) continue;

    const news = !shown || history.items.length > 0 || !sameControls(controls);
    if (!shown) {
      const { writes } = state.cluster;
      if (state.cluster.identity() === cluster.identity()) cluster.remember(writes.filter((w) => w.version <= latest));
      // A failure is the main loop's to report.
      recall(cluster, start).catch(() => {});
      update({ cluster, connection: 'live', version: Infinity });
    }
    update({ controls });
    if (news) onNews();
  }
}

/** Reads what people did before the backlog. @param {Cluster} cluster @param {number} until */
async function recall(cluster, until) {
  for (let since = Math.max(0, until - MEMORY); since < until;) {
    const { history } = await call(`history?since=${since}&objects=false`);
    if (!history.items?.length) return;
    cluster.remember(history.items.map(toWrite));
    since = Number(history.resourceVersion);
    update();
  }
}

/** @param {import('./state.js').Controls} controls */
function sameControls({ controllers }) {
  return JSON.stringify(controllers) === JSON.stringify(state.controls?.controllers);
}
