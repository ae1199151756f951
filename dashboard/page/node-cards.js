// The cluster by node: what runs on each, from every namespace, and the buttons that drain it or fail it.

import { h } from './dom.js';
import { offers } from './offers.js';
import { podsView } from './picture.js';
import { budgetRow } from './rollout-cards.js';
import { byName, groupBy } from './scene.js';
import { evictable, nodeTroubles } from './stuck-nodes.js';
import { podTroubles } from './stuck-pods.js';
import { badge, counted } from './widgets.js';

/** @import {Card} from './picture.js' */
/** @import {Node, Pod} from './pod-facts.js' */
/** @import {Scene} from './scene.js' */

const MOST_TENANTS = 10;

/** What a person would say that a pod belongs to. @param {Pod} pod @param {Scene} scene */
function tenantOf(pod, scene) {
  const owner = scene.things.get(pod.owner);
  const { ownerKind, ownerName } = owner?.owner ? owner : pod;
  return { name: `${pod.namespace}/${ownerName || pod.name}`, kind: ownerKind || 'Pod' };
}

/** @param {Pod[]} pods @param {Scene} scene */
function tenantsView(pods, scene) {
  const tenants = [...groupBy(pods, (pod) => Object.values(tenantOf(pod, scene)).join()).values()]
    .map((own) => ({ ...tenantOf(own[0], scene), own })).sort(byName);
  const rest = tenants.splice(MOST_TENANTS);
  /** @param {string} name @param {string} kind @param {Pod[]} own */
  const row = (name, kind, own) => h('li.tenant.colour-0', {},
    h('div.about', {}, h('b', {}, name), h('span.name', {}, kind)), podsView(own));
  return h('ul.tenants', { 'aria-label': 'Pods' },
    tenants.map(({ name, kind, own }) => row(name, kind, own)),
    rest.length > 0 && row(`${rest.length} more`, '', rest.flatMap(({ own }) => own)),
    !pods.length && h('li.quiet', {}, 'No pods'));
}

/** @param {Node} node @param {Pod[]} pods */
function nodeControls({ name, cordoned, simulated, down }, pods) {
  const leaving = evictable(pods);
  /** @param {string} label */
  const props = (label) => ({ 'aria-label': `${label} ${name}` });
  return h('div.control', { vars: { lines: 2 } }, ...offers(`node ${name}`, (offer) => [h('div.row', {},
    offer('drain', [{ drain: name }], 'Drain', props('Drain')),
    cordoned
      ? offer('cordon', [{ uncordon: name }], 'Uncordon', props('Uncordon'))
      : offer('cordon', [{ cordon: name }], 'Cordon', props('Cordon')),
    down
      ? offer('fail', [{ recover: name }], 'Bring back', { ...props('Bring back'), class: 'primary' })
      : offer('fail', simulated ? [{ fail: name }] : [], 'Fail', props('Fail')),
    cordoned && leaving.some((pod) => !pod.owner || pod.scratch)
      && offer('force', [{ drain: name, force: true }], 'Drain by force', props('Drain by force')))]));
}

/** @param {Node} node @param {Pod[]} pods @param {Scene} scene @param {boolean} acts @returns {Card} */
function nodeCard(node, pods, scene, acts) {
  const { uid, kind, name, ready, down, cordoned, zone, taints } = node;
  const drained = cordoned && !evictable(pods).length && !pods.some((pod) => pod.deleting);
  const draw = () => ({
    badges: [
      ready === 'True' ? badge(down ? 'plain' : 'good', 'check', 'Ready') : badge('bad', 'alert', 'NotReady'),
      down && badge('bad', 'cross', 'Down'),
      cordoned && badge('busy', 'pause', drained ? 'Drained' : 'Cordoned'),
    ],
    body: [
      acts && nodeControls(node, pods),
      h('p.quiet', {}, [counted(pods.length, 'pod'), zone, ...taints].filter(Boolean).join(' · ')),
      tenantsView(pods, scene),
    ],
  });
  return { key: uid, kind, name, troubles: nodeTroubles(node, pods, scene), draw };
}

/** @param {Scene} scene @param {boolean} acts Whether buttons may act on the cluster. @returns {Card[]} */
export function nodeCards(scene, acts) {
  const pods = groupBy(scene.all('Pod'), (pod) => (scene.named('Node', pod.node) ? pod.node : ''));
  const cards = scene.all('Node').toSorted(byName)
    .map((node) => nodeCard(node, pods.get(node.name) ?? [], scene, acts));
  const homeless = pods.get('');
  if (homeless) {
    const draw = () => ({ body: [tenantsView(homeless, scene)] });
    const troubles = podTroubles(homeless, scene);
    cards.push({ key: 'homeless', kind: '', name: 'Pods without a node', troubles, draw });
  }
  const budgets = scene.all('PodDisruptionBudget').toSorted(byName);
  if (budgets.length) {
    const draw = () => ({ body: budgets.map((budget) => budgetRow(budget, `${budget.namespace}/${budget.name}`)) });
    cards.push({ key: 'budgets', kind: '', name: 'Disruption budgets', troubles: [], draw });
  }
  return cards;
}
