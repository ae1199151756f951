// The cluster at one moment, arranged for the questions that the picture asks.

import { covers } from './pod-facts.js';

/** @import {Things} from './cluster.js' */
/** @import {Pod} from './pod-facts.js' */
/** @import {Controls} from './state.js' */
/** @import {Thing} from './things.js' */
/**
 * @import {Autoscaler, DaemonSet, Deployment, ReplicaSet, Revision, Service, StatefulSet} from './workload-facts.js'
 */
/**
 * @typedef {{deployment: Deployment, sets: ReplicaSet[], autoscaler: Autoscaler | undefined,
 *   service: Service | undefined}} Workload
 */
/** @template {Thing['kind']} K @typedef {Extract<Thing, {kind: K}>} Of */

const { compare } = new Intl.Collator('en', { numeric: true });

/** With web-2 before web-10. @param {{name: string}} a @param {{name: string}} b */
export const byName = (a, b) => compare(a.name, b.name);

/**
 * Map.groupBy, which is newer than the browsers that the page asks for.
 * @template T @param {Iterable<T>} items @param {(item: T) => string} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

export class Scene {
  /** @type {Map<string, Map<string, any[]>>} Each is made when it is first needed. */
  #indexes = new Map();

  /** @param {Things} things @param {Controls | null} controls Known only for the present. */
  constructor(things, controls = null) {
    this.things = things;
    this.controls = controls;
  }

  /** @param {string} name @param {(thing: Thing) => string} keyOf */
  #index(name, keyOf) {
    const index = this.#indexes.get(name) ?? groupBy(this.things.values(), keyOf);
    this.#indexes.set(name, index);
    return index;
  }

  /** @template {Thing['kind']} K @param {K} kind @returns {Of<K>[]} */
  all(kind) {
    return this.#index('kind', (thing) => thing.kind).get(kind) ?? [];
  }

  /** @template {Thing['kind']} K @param {K} kind @param {string} name @returns {Of<K> | undefined} */
  named(kind, name, namespace = '') {
    const index = this.#index('name', (thing) => `${thing.kind}/${thing.namespace}/${thing.name}`);
    return index.get(`${kind}/${namespace}/${name}`)?.[0];
  }

  /** @template {Thing['kind']} K @param {Thing} owner @param {K} kind @returns {Of<K>[]} */
  ownedBy(owner, kind) {
    return this.#index('owner', (thing) => `${thing.kind}/${thing.owner}`).get(`${kind}/${owner.uid}`) ?? [];
  }

  /** The latest warning about a thing, for one of these reasons. @param {Thing} thing @param {string[]} reasons */
  warning(thing, ...reasons) {
    /** @type {Of<'Event'>[]} */
    const events = this.#index('about', (each) => (each.kind === 'Event' ? each.about : '')).get(thing.uid) ?? [];
    return events.filter(({ reason }) => reasons.includes(reason)).sort((a, b) => a.time - b.time).at(-1);
  }

  /** @param {string} controller */
  isPaused(controller) {
    return Boolean(this.controls?.controllers.some(({ name, paused }) => paused && name === controller));
  }

  /**
   * Newest first.
   * @template {Deployment | StatefulSet | DaemonSet} T @param {T} workload
   * @returns {(T extends Deployment ? ReplicaSet : Revision)[]}
   */
  revisionsOf(workload) {
    /** @type {any[]} */
    const revisions = this.ownedBy(workload, workload.kind === 'Deployment' ? 'ReplicaSet' : 'ControllerRevision');
    return revisions.toSorted((a, b) => b.revision - a.revision);
  }

  /** A StatefulSet labels its pods with the revision's name, and a DaemonSet with the hash in it. @param {Pod} pod */
  revisionOf({ labels, namespace, ownerName }) {
    const hash = labels['controller-revision-hash'];
    return this.named('ControllerRevision', hash, namespace)
      ?? this.named('ControllerRevision', `${ownerName}-${hash}`, namespace);
  }

  /** @param {Pod} pod */
  claimsOf({ claims, namespace }) {
    return claims.flatMap((name) => this.named('PersistentVolumeClaim', name, namespace) ?? []);
  }

  /** @param {Pod} pod */
  budgetsOf(pod) {
    return this.all('PodDisruptionBudget').filter((budget) => covers(budget, pod));
  }

  /** @param {Thing} thing */
  autoscalerOf({ kind, name }) {
    return this.all('HorizontalPodAutoscaler').find(({ targetKind, target }) => targetKind === kind && target === name);
  }

  /** @param {Deployment} deployment @returns {Workload} */
  workloadOf(deployment) {
    const services = this.all('Service').filter(({ selector }) => {
      const terms = Object.entries(selector);
      return terms.length > 0 && terms.every(([key, value]) => deployment.labels[key] === value);
    });
    return {
      deployment,
      sets: this.revisionsOf(deployment),
      autoscaler: this.autoscalerOf(deployment),
      service: services.find(({ load }) => load) ?? services.find(({ name }) => name === deployment.name)
        ?? services[0],
    };
  }
}
