// Why a pod or a claim is stuck, in a plain sentence, and what to do about it.

import { groupBy } from './scene.js';
import { counted, firstFew } from './widgets.js';

/** @import {Action} from './actions.js' */
/** @import {Claim, Node, Obstacle, Pod} from './pod-facts.js' */
/** @import {Scene} from './scene.js' */
/** @import {Thing} from './things.js' */
/**
 * @typedef {object} Trouble
 * @property {string} why
 * @property {string} remedy
 * @property {string} [subject] Whom it concerns, if not the card's own object.
 * @property {string} [quote] The cluster's own words.
 * @property {boolean} [mild] It is meant, or will pass.
 * @property {[label: string, action: Action]} [fix]
 */

const ROLLED_KINDS = ['ReplicaSet', 'StatefulSet', 'DaemonSet'];

/** @type {[RegExp, string, string][]} Each of the scheduler's reasons, why that is, and the remedy. */
const OBJECTIONS = [
  [/^Insufficient (.*)/, 'too little $1 is free', 'lower its request for $1, or add a node that has more'],
  [/^Too many pods/, 'no more pods are allowed', 'remove some pods, or add a node'],
  [/were unschedulable/, 'a cordon keeps new pods off', 'uncordon a node'],
  [/taint \{node\.kubernetes\.io\/(not-ready|unreachable)/, 'the kubelet is not Ready', 'bring the node back'],
  [/taint \{(.*): \}/, 'the taint $1 is not tolerated', 'tolerate the taint $1, or remove it'],
  [/taint \{(.*): (.*)\}/, 'the taint $1=$2 is not tolerated', 'tolerate the taint $1, or remove it'],
  [/node affinity\/selector/, 'the labels do not match its nodeSelector or node affinity',
    'label a node to match, or change the selector'],
  [/free ports/, 'its host port is taken', 'drop the hostPort, or add a node'],
  [/match pod affinity/, 'no pod that it must be near is there', 'start that pod, or loosen the pod affinity'],
  [/match pod anti-affinity/, 'a pod that it must avoid is there', 'add a node, or make the anti-affinity preferred'],
  [/existing pods anti-affinity/, 'another pod’s anti-affinity keeps it away',
    'add a node, or loosen that pod’s anti-affinity'],
  [/spread constraints.*missing/, 'the label that it is spread by is missing', 'label the nodes with the topologyKey'],
  [/spread constraints/, 'its pods would be spread too unevenly', 'raise maxSkew, or make room where there are fewest'],
  [/ReadWriteOncePod/, 'another pod uses its ReadWriteOncePod claim', 'stop that pod, or use another claim'],
  [/volume node affinity/, 'its volume is out of reach', 'make room on a node that can reach the volume'],
  [/available persistent volumes/, 'no volume suits its claim', 'create a volume, or use a class that makes them'],
  [/volume is gone|has lost its volume/, 'its claim’s volume is gone', 'restore the volume, or make the claim afresh'],
  [/unbound immediate/, 'its claim is not bound', 'get the claim bound'],
  [/claim "(.*)" not found/, 'its claim “$1” does not exist', 'create the claim “$1”'],
  [/claim "(.*)" is being deleted/, 'its claim “$1” is being deleted', 'create the claim again once it has gone'],
  [/claim "(.*)" has not been made/, 'its claim “$1” has yet to be made', 'see whether a quota refuses the claim'],
  [/claim "(.*)" was not made for/, 'the claim “$1” is not its own', 'delete that claim, or rename the volume'],
  [/^no nodes available/, 'the cluster has no nodes', 'add a node'],
  [/(.*)/s, '$1', 'read the pod’s events'],
];

/**
 * Looks a message up in a table of patterns, the last of which matches anything, and fills in each $1 and $2.
 * @param {[RegExp, string, string][]} table @param {string} message
 */
export function interpret(table, message) {
  const [pattern, ...texts] = table.find(([each]) => each.test(message)) ?? table[table.length - 1];
  const found = pattern.exec(message) ?? [];
  const [why, remedy] = texts.map((text) => text.replace(/\$(\d)/g, (_, group) => found[Number(group)] ?? ''));
  return { why, remedy };
}

/** @param {string} message Such as "0/3 nodes are available: 1 Insufficient cpu, 2 node(s) were unschedulable." */
function unschedulable(message = '') {
  const reasons = message.replace(/^0\/\d+ nodes are available: |\. preemption:.*|\.$/gs, '').split(/, (?=\d+ )/);
  const objections = reasons.map((reason) => {
    const [, nodes, text] = /^(?:(\d+) )?(.*)/s.exec(reason) ?? [];
    const { why, remedy } = interpret(OBJECTIONS, text);
    return { why: nodes ? `on ${counted(Number(nodes), 'node')} ${why}` : why, remedy };
  });
  const remedy = [...new Set(objections.map((each) => each.remedy))].join('; or ');
  return {
    why: `No node fits: ${objections.map(({ why }) => why).join('; ')}.`,
    remedy: `${remedy[0].toUpperCase()}${remedy.slice(1)}.`,
  };
}

/** @type {[RegExp, string, string][]} */
const MISSING_CONFIG = [
  [/configmap "(.*?)" not found/i, 'The ConfigMap “$1” does not exist.', 'Create it, or mark the reference optional.'],
  [/secret "(.*?)" not found/i, 'The Secret “$1” does not exist.', 'Create it, or mark the reference optional.'],
  [/(\w+) "(.*?)" has no key ([^\s;]+)/, 'The $1 “$2” has no key “$3”.', 'Add the key, or name another.'],
  [/find key (\S+) in (\w+) (?:\S+\/)?([^\s;]+)/, 'The $2 “$3” has no key “$1”.', 'Add the key, or name another.'],
  [/(.*)/s, 'A volume or a variable cannot be set up: $1.', 'Create what is missing, or mend the template.'],
];

/** @param {Obstacle} obstacle @param {Pod} pod @returns {Trouble} */
function obstacleTrouble({ reason, message, container, image, exitCode }, pod) {
  const ended = pod.phase === 'Failed';
  const mend = ROLLED_KINDS.includes(pod.ownerKind) ? 'ship a fix or roll back' : 'create it afresh, mended';
  switch (reason) {
    case 'Unschedulable':
      return unschedulable(message);
    case 'SchedulingGated':
      return { why: `Scheduling is held back by the gate ${message}.`, mild: true,
        remedy: 'Whoever set it must remove it from spec.schedulingGates.' };
    case 'ReadinessGatesNotReady':
      return { why: `The readiness gate ${message} is not True.`, mild: true,
        remedy: 'Run the controller that sets that condition, or remove the gate.' };
    case 'ErrImagePull': case 'ImagePullBackOff': case 'InvalidImageName': case 'ErrImageNeverPull':
      return { why: `The image “${image}” cannot be pulled.`,
        remedy: `Check its name, its tag and the pull secret, then ${mend}.` };
    case 'CreateContainerConfigError':
      return interpret(MISSING_CONFIG, message);
    case 'OOMKilled':
      return { why: `The container “${container}” ran out of memory.`, remedy: 'Raise its memory limit.' };
    case 'CrashLoopBackOff': case 'Error':
      return {
        why: `The container “${container}” ${ended ? 'failed' : 'keeps crashing'}, with exit code ${exitCode}.`,
        remedy: `Read its log with kubectl logs, then ${mend}.`,
      };
    case 'DeadlineExceeded':
      return { why: 'It ran for longer than activeDeadlineSeconds.', remedy: 'Make it afresh, with more time.' };
    default:
      return { why: `${container ? `The container “${container}” cannot run` : 'It has failed'}: ${reason}.`,
        remedy: 'Read its events with kubectl describe.', quote: message };
  }
}

/** @param {Scene} scene @param {string} controller @returns {Trouble | null} */
export function pausedController(scene, controller) {
  if (!scene.isPaused(controller)) return null;
  return { why: `The ${controller} controller is paused.`, remedy: 'Step it, or resume it.', mild: true,
    fix: ['Resume it', { resume: controller }] };
}

/** @param {Thing} thing @returns {Trouble | null} */
export function heldByFinalizer({ deleting, finalizers }) {
  if (!deleting || !finalizers.length) return null;
  if (finalizers.every((name) => name === 'foregroundDeletion')) {
    return { why: 'Its deletion waits until all that it owns has gone.', remedy: 'Find what keeps that.', mild: true };
  }
  return { why: `Deletion waits for the finalizer ${finalizers.join(' and ')}.`,
    remedy: 'Run the controller that removes it. If there is none, take it out of metadata.finalizers yourself.' };
}

/** @param {Node} node @returns {Trouble['fix']} */
export const recovery = ({ down, name }) => (down ? [`Bring ${name} back`, { recover: name }] : undefined);

/** @param {Pod} pod @param {Scene} scene @returns {Trouble | null} */
function lostNode(pod, scene) {
  const node = scene.named('Node', pod.node);
  if (!node) {
    return { why: `The node ${pod.node} does not exist.`,
      remedy: 'Add that node, or wait: pods without one are removed after 40 seconds.' };
  }
  if (node.ready === 'True' && !node.down) return null;
  if (pod.deleting) {
    return { why: `Stuck in Terminating, because the node ${node.name} does not answer.`, fix: recovery(node),
      remedy: 'Bring it back. If it is gone for good, delete the Node or taint it node.kubernetes.io/out-of-service.' };
  }
  return { why: `The node ${node.name} is ${node.ready === 'True' ? 'down, as yet unnoticed' : 'lost'}.`,
    remedy: 'Bring it back, or wait: most pods are evicted after about six minutes, if another node is Ready.',
    fix: recovery(node) };
}

/** @param {Scene} scene @param {string} what @returns {Trouble | null} */
export function stoppedClock(scene, what) {
  if (scene.controls?.clock.mode !== 'manual') return null;
  return { why: `${what}, and the clock stands still.`, remedy: 'Advance the clock.', mild: true };
}

/** @param {Pod} pod @param {Scene} scene @returns {Trouble | null} */
function podTrouble(pod, scene) {
  const ended = pod.phase === 'Succeeded' || pod.phase === 'Failed';
  const lost = pod.node && (pod.deleting || !ended) ? lostNode(pod, scene) : null;
  if (lost) return lost;
  if (pod.deleting) {
    const slow = pod.stopAfter ? stoppedClock(scene, `Stopping takes ${pod.stopAfter}`) : null;
    return pausedController(scene, 'node') ?? slow ?? heldByFinalizer(pod);
  }
  if (pod.obstacle) return obstacleTrouble(pod.obstacle, pod);
  if (pod.state !== 'starting') {
    const lack = pod.state === 'ready' && scene.warning(pod, 'WouldNotStart');
    return lack ? { why: 'It started without a ConfigMap or Secret that a real kubelet would wait for.', mild: true,
      remedy: 'Create that, if you have not since.', quote: lack.message } : null;
  }
  if (!pod.node) {
    if (pod.scheduler === 'default-scheduler') return pausedController(scene, 'scheduler');
    return { why: `The scheduler “${pod.scheduler}” has chosen no node.`, remedy: 'Run it, or drop schedulerName.' };
  }
  if (pod.phase !== 'Running') {
    const mount = scene.warning(pod, 'FailedMount');
    return mount ? interpret(MISSING_CONFIG, mount.message) : pausedController(scene, 'node');
  }
  if (pod.readyAfter) return pausedController(scene, 'node') ?? stoppedClock(scene, `Starting takes ${pod.readyAfter}`);
  return { why: 'Running, but the readiness probe does not pass, so no traffic is sent.', mild: true,
    remedy: 'If that lasts, check the probe and the log, or roll back.',
    quote: scene.warning(pod, 'Unhealthy')?.message };
}

/** @param {Claim} claim @param {Scene} scene @returns {Trouble | null} */
function claimTrouble(claim, scene) {
  if (claim.deleting) {
    const users = scene.usersOf(claim).filter((pod) => pod.node);
    if (!users.length) return heldByFinalizer(claim);
    return { why: `Deletion waits while it is used by ${firstFew(users.map(({ name }) => name))}.`,
      remedy: 'Delete each pod that uses it.' };
  }
  if (claim.phase === 'Lost') return { why: 'Its volume is gone.', remedy: 'Restore that, or make the claim afresh.' };
  if (claim.phase === 'Bound') return null;
  const quote = scene.warning(claim, 'ProvisioningFailed', 'FailedBinding')?.message;
  if (claim.volume) {
    return { why: `Not bound: the volume “${claim.volume}” is missing or does not suit.`, quote,
      remedy: 'Create or free that volume.' };
  }
  if (!claim.storageClass) {
    return { why: 'Not bound: no volume suits, and no storage class is named.', remedy: 'Create a volume that suits.' };
  }
  const storageClass = scene.named('StorageClass', claim.storageClass);
  if (!storageClass) {
    return { why: `Not bound: the storage class “${claim.storageClass}” does not exist.`,
      remedy: 'Create that class, or make the claim afresh with another.' };
  }
  const awaitsPod = storageClass.waitsForPod && !claim.node;
  const ownProvisioner = storageClass.provisioner === 'node.skiff/volumes';
  if (!quote && (awaitsPod || ownProvisioner)) return awaitsPod ? null : pausedController(scene, 'volumes');
  return { why: `Not bound: the provisioner ${storageClass.provisioner} has made no volume.`, quote,
    remedy: 'Run that provisioner, or create a volume that suits.' };
}

/**
 * One trouble for all who share it.
 * @template {Thing} T @param {T[]} things @param {string} noun @param {(thing: T) => Trouble | null} troubleOf
 * @returns {Trouble[]}
 */
function shared(things, noun, troubleOf) {
  const found = things.flatMap((thing) => {
    const trouble = troubleOf(thing);
    return trouble ? { name: thing.name, trouble } : [];
  });
  return [...groupBy(found, ({ trouble }) => trouble.why).values()].map((all) => (
    { ...all[0].trouble, subject: all.length > 1 ? counted(all.length, noun) : `${noun} ${all[0].name}` }));
}

/** @param {Claim[]} claims @param {Scene} scene */
export const claimTroubles = (claims, scene) => shared(claims, 'claim', (claim) => claimTrouble(claim, scene));

/** Those of their claims too. @param {Pod[]} pods @param {Scene} scene */
export function podTroubles(pods, scene) {
  const claims = new Set(pods.flatMap((pod) => scene.claimsOf(pod)));
  return [...shared(pods, 'pod', (pod) => podTrouble(pod, scene)), ...claimTroubles([...claims], scene)];
}
