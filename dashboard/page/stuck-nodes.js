// What is wrong with a node, or holds up its drain, in a plain sentence, and what to do about it.

import { groupBy } from './scene.js';
import { heldByFinalizer } from './stuck-pods.js';
import { counted, firstFew } from './widgets.js';

/** @import {Budget, Node, Pod} from './pod-facts.js' */
/** @import {Scene} from './scene.js' */
/** @import {Trouble} from './stuck-pods.js' */

/** The running pods that a drain would evict. @param {Pod[]} pods */
export function evictable(pods) {
  return pods.filter(({ deleting, mirror, ownerKind, phase }) => (
    !deleting && !mirror && ownerKind !== 'DaemonSet' && phase !== 'Succeeded' && phase !== 'Failed'));
}

/** @param {Pod[]} pods */
const named = (pods) => firstFew(pods.map(({ name }) => name));

/** The budgets for which the API server would refuse to evict it. @param {Pod} pod @param {Scene} scene */
function budgetsHolding(pod, scene) {
  const budgets = pod.phase === 'Pending' ? [] : scene.budgetsOf(pod);
  if (budgets.length !== 1) return budgets;
  const [{ allowed, healthy, needed, freesUnready }] = budgets;
  const free = pod.state !== 'ready' && (freesUnready || (needed > 0 && healthy >= needed));
  return allowed > 0 || free ? [] : budgets;
}

/** @param {Budget[]} budgets @param {Pod[]} pods @returns {Trouble} */
function heldByBudgets(budgets, pods) {
  const names = budgets.map(({ namespace, name }) => `${namespace}/${name}`).join(' and ');
  if (budgets.length > 1) {
    return { why: `${named(pods)} cannot be evicted, being under several budgets: ${names}.`,
      remedy: 'Change their selectors so that one is left.' };
  }
  const [{ healthy, needed, failure }] = budgets;
  const why = `The budget ${names} holds up the drain of ${named(pods)}`;
  if (failure) {
    return { why: `${why}: it cannot count its pods.`,
      remedy: 'Give it a whole number as minAvailable.', quote: failure };
  }
  return { why: `${why}: it needs ${counted(needed, 'healthy pod')} and has ${healthy}.`,
    remedy: 'Drain again once more are Ready on other nodes, or scale up, or loosen the budget.' };
}

/** @param {Pod[]} pods On a cordoned node. @param {Scene} scene @returns {Trouble[]} */
function drainTroubles(pods, scene) {
  const held = pods.map((pod) => ({ pod, budgets: budgetsHolding(pod, scene) }))
    .filter(({ budgets }) => budgets.length);
  const troubles = [...groupBy(held, ({ budgets }) => budgets.map(({ uid }) => uid).join()).values()]
    .map((group) => heldByBudgets(group[0].budgets, group.map(({ pod }) => pod)));
  const bare = pods.filter((pod) => !pod.owner);
  const precious = bare.length ? bare : pods.filter((pod) => pod.scratch);
  if (precious.length) {
    const loss = bare.length ? 'no controller would replace' : 'an emptyDir would be lost with';
    troubles.push({ why: `A drain evicts nothing, since ${loss} ${named(precious)}.`,
      remedy: 'Drain by force, if the loss does not matter.' });
  }
  if (troubles.length || !pods.length) return troubles;
  return [{ why: `It takes no new pods, and still runs ${counted(pods.length, 'pod')} that could be evicted.`,
    remedy: 'Drain it, or uncordon it.', mild: true }];
}

/** @param {Node} node @param {Scene} scene @returns {Trouble | null} */
function healthTrouble({ ready, down, complaint }, scene) {
  if (ready === 'True') {
    return down ? { why: 'It is down. The cluster notices after 50 seconds of silence.', mild: true,
      remedy: 'Wait, or advance the clock.' } : null;
  }
  const alone = !scene.all('Node').some((node) => node.ready === 'True');
  const fate = alone ? 'No node is Ready, so no pod is evicted' : 'Its pods are evicted after five minutes, by default';
  return { why: `It ${ready === 'False' ? 'reports that it is not Ready' : 'does not report'}. ${fate}.`,
    remedy: `${down ? 'Bring it back' : 'Mend its kubelet'}. Until then, evicted pods stay Terminating.`,
    quote: down ? '' : complaint };
}

/** @param {Node} node @param {Pod[]} pods @param {Scene} scene */
export function nodeTroubles(node, pods, scene) {
  const pressure = node.pressures.length > 0
    && { why: `It reports ${node.pressures.join(' and ')}, which keeps new pods off.`, remedy: 'Free what is short.' };
  const own = [healthTrouble(node, scene), pressure, heldByFinalizer(node)].flatMap((trouble) => trouble || []);
  return [...own, ...node.cordoned ? drainTroubles(evictable(pods), scene) : []];
}
