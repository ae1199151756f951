// The cluster as it is now, and the writes that led there. Undoing writes gives any earlier picture.

import { toThing } from './things.js';

/** @import {Thing, Deployment, ReplicaSet, Pod, Autoscaler, Service} from './things.js' */
/** @typedef {{path: string, before?: string, after?: string}} Change */
/**
 * @typedef {{user: string, verb: string, resource: string, subresource?: string, name: string, reason?: string,
 *   manager?: string, type?: string, changes?: Change[]}} Deed
 */
/**
 * @typedef {Deed & {version: number, time: number, namespace: string, uid: string, before: Thing | null,
 *   after: Thing | null}} Write
 */
/**
 * @typedef {{deployment: Deployment, sets: ReplicaSet[], autoscaler: Autoscaler | undefined,
 *   service: Service | undefined}} Workload
 */
/** @typedef {Map<string, Thing>} Things By UID. */
/** @typedef {{namespace: string, things: Things, writes: Write[]}} Present */

const KEPT_WRITES = 20000;

/**
 * Every write gets the same fields, which keeps passes over thousands of them quick.
 * @param {any} item @returns {Write}
 */
function toWrite(item) {
  const { user, manager, verb, type, resource, subresource, namespace = '', name, uid, reason, changes } = item;
  return {
    user, manager, verb, type, resource, subresource, namespace, name, uid, reason, changes,
    version: Number(item.resourceVersion),
    time: Date.parse(item.time),
    before: toThing(item.previous),
    after: toThing(item.object),
  };
}

export class Cluster {
  /** @type {Things} */
  things = new Map();
  /** @type {Write[]} Oldest first. */
  writes = [];
  /** @type {Present | null} */
  #present = null;

  /** @param {any[]} objects */
  constructor(objects = []) {
    for (const thing of objects.map(toThing)) if (thing) this.things.set(thing.uid, thing);
  }

  /** @param {any[]} items From the history, in order. They may begin before the objects were listed. */
  record(items) {
    for (const write of items.map(toWrite)) {
      put(this.things, write.uid, write.after);
      this.writes.push(write);
      this.#present = null;
    }
    this.writes.splice(0, this.writes.length - KEPT_WRITES);
  }

  namespaces() {
    return [...this.things.values()].flatMap((thing) => (thing.kind === 'Namespace' ? thing.name : [])).sort();
  }

  /** The first namespace with a Deployment in it. */
  busyNamespace() {
    const busy = [...this.things.values()].flatMap((thing) => (thing.kind === 'Deployment' ? thing.namespace : []));
    return busy.includes('default') ? 'default' : busy.sort()[0];
  }

  /**
   * A namespace now, and all its writes since it was last created. The same object, until the next write.
   * @param {string} namespace @returns {Present}
   */
  present(namespace) {
    if (this.#present?.namespace === namespace) return this.#present;
    const birth = this.writes.findLastIndex(
      (write) => write.resource === 'namespaces' && write.name === namespace && write.type === 'ADDED',
    );
    this.#present = {
      namespace,
      writes: this.writes.filter((write, place) => place > birth && write.namespace === namespace),
      things: new Map([...this.things].filter(([, thing]) => thing.namespace === namespace)),
    };
    return this.#present;
  }

  /**
   * A namespace just after one write, and that write's place among them all.
   * @param {string} namespace @param {number} version
   */
  at(namespace, version) {
    const { writes, things: latest } = this.present(namespace);
    const things = new Map(latest);
    let place = writes.length - 1;
    for (; place >= 0 && writes[place].version > version; place--) put(things, writes[place].uid, writes[place].before);
    return { things, writes, place };
  }
}

/** @param {Things} things @param {string} uid @param {Thing | null} thing */
export function put(things, uid, thing) {
  if (thing) things.set(uid, thing);
  else things.delete(uid);
}

/** @param {Deployment} deployment @param {Iterable<Thing>} things @returns {Workload} */
export function workloadOf(deployment, things) {
  /** @type {Workload} */
  const workload = { deployment, sets: [], autoscaler: undefined, service: undefined };
  for (const thing of things) {
    if (thing.kind === 'ReplicaSet' && thing.owner === deployment.uid) workload.sets.push(thing);
    if (thing.kind === 'HorizontalPodAutoscaler' && thing.target === deployment.name) workload.autoscaler = thing;
    if (thing.kind === 'Service' && selects(thing, deployment) && !workload.service?.load) workload.service = thing;
  }
  workload.sets.sort((a, b) => b.revision - a.revision);
  return workload;
}

/** @param {Service} service @param {Deployment} deployment */
function selects({ selector }, { labels }) {
  const terms = Object.entries(selector);
  return terms.length > 0 && terms.every(([key, value]) => labels[key] === value);
}

/** @param {Things} things */
export function workloadsIn(things) {
  const others = [...things.values()].filter((thing) => thing.kind !== 'Pod');
  return others
    .flatMap((thing) => (thing.kind === 'Deployment' ? workloadOf(thing, others) : []))
    .sort((a, b) => a.deployment.name.localeCompare(b.deployment.name));
}

/** @param {Things} things @returns {Map<string, Pod[]>} By the UID of their owner. */
export function podsByOwner(things) {
  const pods = new Map();
  for (const thing of things.values()) {
    if (thing.kind !== 'Pod') continue;
    if (!pods.has(thing.owner)) pods.set(thing.owner, []);
    pods.get(thing.owner).push(thing);
  }
  return pods;
}
