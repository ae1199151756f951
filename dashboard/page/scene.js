// The cluster at one moment, arranged for the questions that the picture asks.

import { covers } from './pod-facts.js';

/** @import {Things} from './cluster.js' */
/** @import {Claim, Pod} from './pod-facts.js' */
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
 * As Map.groupBy, but an item may have several keys.
 * @template T @param {Iterable<T>} items @param {(item: T) => string | string[]} keysOf
 */
export function groupBy(items, keysOf) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const keys = keysOf(item);
    for (const key of typeof keys === 'string' ? [keys] : keys) {
      if (!groups.get(key)?.push(item)) groups.set(key, [item]);
    }
  }
  return groups;
}

export class Scene {
  /** @type {Map<string, Map<string, any[]>>} Each is made when it is first needed. */
  #indexes = new Map();
  /** @type {Map<string, any[]>} */
  #kinds;

  /** @param {Things} things @param {Controls | null} controls Known only for the present. */
  constructor(things, controls = null) {
    this.things = things;
    this.controls = controls;
    this.#kinds = groupBy(things.values(), (thing) => thing.kind);
  }

  /**
   * The things of a kind that are filed under a key.
   * @template {Thing['kind']} K
   * @param {K} kind @param {string} by @param {(thing: Of<K>) => string[]} keysOf @param {string} key
   * @returns {Of<K>[]}
   */
  #lookUp(kind, by, keysOf, key) {
    const index = this.#indexes.get(`${kind} ${by}`) ?? groupBy(this.all(kind), keysOf);
    this.#indexes.set(`${kind} ${by}`, index);
    return index.get(key) ?? [];
  }

  /** @template {Thing['kind']} K @param {K} kind @returns {Of<K>[]} */
  all(kind) {
    return this.#kinds.get(kind) ?? [];
  }

  /** @template {Thing['kind']} K @param {K} kind @param {string} name @returns {Of<K> | undefined} */
  named(kind, name, namespace = '') {
    return this.#lookUp(kind, 'name', (thing) => [`${thing.namespace}/${thing.name}`], `${namespace}/${name}`)[0];
  }

  /** @template {Thing['kind']} K @param {Thing} owner @param {K} kind */
  ownedBy(owner, kind) {
    return this.#lookUp(kind, 'owner', (thing) => [thing.owner], owner.uid);
  }

  /** The latest warning about a thing, for one of these reasons. @param {Thing} thing @param {string[]} reasons */
  warning(thing, ...reasons) {
    return this.#lookUp('Event', 'subject', (event) => [event.about], thing.uid)
      .filter(({ reason }) => reasons.includes(reason)).sort((a, b) => a.time - b.time).at(-1);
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

  /** @param {Claim} claim */
  usersOf({ namespace, name }) {
    const claimsOf = (/** @type {Pod} */ pod) => pod.claims.map((claim) => `${pod.namespace}/${claim}`);
    return this.#lookUp('Pod', 'claim', claimsOf, `${namespace}/${name}`);
  }

  /** They outlast their pods, and are known only by their names: TEMPLATE-SET-ORDINAL. @param {StatefulSet} set */
  claimsByOrdinal({ namespace, name, claimTemplates }) {
    const stemOf = (/** @type {Claim} */ claim) => [`${claim.namespace}/${/^(.*)-\d+$/.exec(claim.name)?.[1]}`];
    const claims = claimTemplates
      .flatMap((template) => this.#lookUp('PersistentVolumeClaim', 'stem', stemOf, `${namespace}/${template}-${name}`));
    return groupBy(claims, (claim) => claim.name.slice(claim.name.lastIndexOf('-') + 1));
  }

  /** @param {Pod} pod */
  budgetsOf(pod) {
    return this.all('PodDisruptionBudget').filter((budget) => covers(budget, pod));
  }

  /** @param {Thing} thing */
  autoscalerOf({ kind, name }) {
    const targetOf = (/** @type {Autoscaler} */ { targetKind, target }) => [`${targetKind}/${target}`];
    return this.#lookUp('HorizontalPodAutoscaler', 'target', targetOf, `${kind}/${name}`).at(0);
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
