// The cluster as it is now, and the writes that led there. Undoing writes gives any earlier picture.

import { toThing } from './things.js';

/** @import {Thing} from './things.js' */
/** @typedef {{path: string, before?: string, after?: string}} Change */
/**
 * @typedef {{user: string, verb: string, resource: string, subresource?: string, name: string, reason?: string,
 *   manager?: string, type?: string, changes?: Change[]}} Deed
 */
/**
 * @typedef {Deed & {version: number, time: number, namespace: string, uid: string, before: Thing | null,
 *   after: Thing | null, aged: boolean}} Write An aged one is still listed, but there is no picture of its time.
 */
/** @typedef {Map<string, Thing>} Things By UID. */
/** @typedef {string | null} Scope A namespace, or null for all of them. Either way with the nodes. */
/** @typedef {{scope: Scope, things: Things, writes: Write[]}} Present */

const KEPT_WRITES = 20000;
const KEPT_AGED_WRITES = 2000;
const WORKLOADS = ['Deployment', 'StatefulSet', 'DaemonSet', 'CronJob', 'Job', 'Pod'];
/** What pods depend on that lies in no namespace. */
const SHARED_RESOURCES = ['nodes', 'storageclasses'];

export const RESTORER = 'system:restore';

/** @param {Deed} deed */
export const isPerson = ({ user }) => Boolean(user) && !user.startsWith('system:');

const LESSON_RECORD = 'lessons.skiff/record';

/** @param {Deed} deed */
const isLessonProgress = ({ changes }) => changes?.some(({ path, after }) => (path + after).includes(LESSON_RECORD));

/** Whether somebody would look for it long after. @param {Write} write */
export const isMemorable = (write) => (isPerson(write) || (write.user === RESTORER && write.resource !== 'pods'))
  && write.resource !== 'events' && write.subresource !== 'status';

/**
 * Every write gets the same fields, which keeps passes over thousands of them quick.
 * @param {any} item @returns {Write}
 */
export function toWrite(item) {
  const { user, manager, verb, type, resource, subresource, namespace = '', name, uid, reason, changes } = item;
  return {
    user, manager, verb, type, resource, subresource, namespace, name, uid, reason, changes,
    version: Number(item.resourceVersion),
    time: Date.parse(item.time),
    before: toThing(item.previous),
    after: toThing(item.object),
    aged: false,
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
    const firstOfRecent = this.writes.findIndex((write) => !write.aged);
    this.remember(this.writes.splice(firstOfRecent, this.writes.length - firstOfRecent - KEPT_WRITES));
  }

  /**
   * Keeps what people did, however much the controllers have written since.
   * @param {Write[]} older Those that are not older than the recent writes are passed over.
   */
  remember(older) {
    if (!older.length) return;
    const recent = this.writes.filter((write) => !write.aged);
    const aged = new Map([...this.writes, ...older]
      .filter((write) => write.version < (recent[0]?.version ?? Infinity) && isMemorable(write))
      .map((write) => [write.version, { ...write, before: null, after: null, aged: true }]));
    this.writes = [...[...aged.values()].sort((a, b) => a.version - b.version).slice(-KEPT_AGED_WRITES), ...recent];
    this.#present = null;
  }

  /** Tells one cluster from another. */
  identity() {
    return [...this.things.values()].find(({ kind, name }) => kind === 'Namespace' && name === 'kube-system')?.uid;
  }

  namespaces() {
    return [...this.things.values()].flatMap((thing) => (thing.kind === 'Namespace' ? thing.name : [])).sort();
  }

  /** The first namespace with a workload in it. */
  busyNamespace() {
    const busy = [...this.things.values()].flatMap((thing) => (WORKLOADS.includes(thing.kind) ? thing.namespace : []));
    return busy.includes('default') ? 'default' : busy.sort()[0];
  }

  /**
   * What is in scope now, and its writes since the namespace was last created. The same object, until the next write.
   * @param {Scope} scope @returns {Present}
   */
  present(scope) {
    if (this.#present?.scope === scope) return this.#present;
    /** @param {Write} write */
    const isOwn = (write) => write.resource === 'namespaces' && write.name === scope;
    /** @param {Write} write */
    const inScope = (write) => (write.namespace
      ? write.namespace === (scope ?? write.namespace)
      : SHARED_RESOURCES.includes(write.resource) || (isOwn(write) && !isLessonProgress(write)));
    const birth = this.writes.findLastIndex((write) => isOwn(write) && write.type === 'ADDED');
    this.#present = {
      scope,
      writes: this.writes.filter((write, place) => place > birth && inScope(write)),
      things: new Map([...this.things].filter(([, { namespace }]) => !namespace || namespace === (scope ?? namespace))),
    };
    return this.#present;
  }

  /**
   * What was in scope just after one write, or null if that is too long ago, and the write's place among them all.
   * @param {Scope} scope @param {number} version
   */
  at(scope, version) {
    const { writes, things: latest } = this.present(scope);
    const things = new Map(latest);
    let place = writes.length - 1;
    for (; place >= 0 && writes[place].version > version; place--) put(things, writes[place].uid, writes[place].before);
    const known = version >= (this.writes.find((write) => !write.aged)?.version ?? Infinity);
    return { things: known ? things : null, writes, place };
  }
}

/** @param {Things} things @param {string} uid @param {Thing | null} thing */
export function put(things, uid, thing) {
  if (thing) things.set(uid, thing);
  else things.delete(uid);
}
