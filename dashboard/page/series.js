// One Deployment's past, as samples to chart.

import { put } from './cluster.js';
import { Scene } from './scene.js';

/** @import {Present} from './cluster.js' */
/** @import {Workload} from './scene.js' */
/** @import {Thing} from './things.js' */
/** @typedef {Workload & {version: number, time: number}} Sample */

const MOST_SAMPLES = 400;

/** @type {{uid: string, present: Present, samples: Sample[]} | undefined} Scrubbing asks for the same again. */
let last;

/**
 * The workload after each write that changed what the charts show, oldest first.
 * @param {string} uid The Deployment's.
 * @param {Present} present
 */
export function samplesOf(uid, present) {
  if (last?.uid !== uid || last.present !== present) last = { uid, present, samples: rewind(uid, present) };
  return last.samples;
}

/** @param {string} uid @param {Present} present */
function rewind(uid, { things: latest, writes }) {
  /** @param {Thing | null} thing */
  const matters = (thing) => thing?.uid === uid || thing?.owner === uid || thing?.kind === 'Service'
    || thing?.kind === 'HorizontalPodAutoscaler';
  const things = new Map([...latest].filter(([, thing]) => matters(thing)));
  /** @type {Sample[]} */
  const samples = [];
  let later = '';
  for (let place = writes.length - 1; place >= 0 && samples.length < MOST_SAMPLES; place--) {
    const write = writes[place];
    if (!matters(write.after) && !matters(write.before)) continue;
    const deployment = things.get(uid);
    if (deployment?.kind === 'Deployment') {
      const workload = new Scene(things).workloadOf(deployment);
      const look = appearance(workload);
      if (look === later) samples.pop();
      samples.push({ ...workload, version: write.version, time: write.time });
      later = look;
    }
    put(things, write.uid, write.before);
  }
  return samples.reverse();
}

/** @param {Workload} workload */
function appearance({ deployment, sets, autoscaler, service }) {
  const sizes = sets.map((set) => [set.revision, set.replicas, set.available]);
  return [deployment.floor, deployment.ceiling, autoscaler?.goal, autoscaler?.measured, service?.load, sizes].join();
}

/**
 * The Service's load on each ready pod, as a percentage of the CPU that it requests.
 * @param {Workload} workload
 */
export function loadOn({ deployment, sets, service }) {
  const ready = sets.reduce((sum, set) => sum + set.ready, 0);
  if (typeof service?.load !== 'number' || !ready || !deployment.request) return null;
  return Math.round((100 * service.load) / ready / deployment.request);
}
