// Every kind of workload, the view by node, and what the page says of each way to be stuck.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { budget, claim, jobSpec, list, mounting, object, pod, podSpec, workload } from './manifests.js';
import { launchBrowser, openPage, press, Rig, see } from './rig.js';

/** @import {TestContext} from 'node:test' */

const browser = await launchBrowser();
after(() => browser.close());

/** @param {TestContext} t @param {object[]} objects */
async function start(t, ...objects) {
  const rig = new Rig(t);
  const { url } = await rig.up({ flags: ['--nodes', '3'] });
  await rig.apply(list(...objects));
  return { rig, page: await openPage(t, browser, url) };
}

/** @param {string} label Such as "Job report". @param {string} part */
const card = (label, part = '') => `article[aria-label="${label}"] ${part}`;

test('every kind of workload is drawn, and each pod once', async (t) => {
  const owner = { apiVersion: 'example.com/v1', kind: 'Widget', name: 'gadget', uid: '1', controller: true };
  const { rig, page } = await start(t,
    workload('StatefulSet', 'db', { replicas: 3, volumeClaimTemplates: [claim('data')] }),
    workload('DaemonSet', 'agent'),
    workload('ReplicaSet', 'loose'),
    object('batch/v1', 'Job', 'once', jobSpec({ completions: 2 })),
    object('batch/v1', 'CronJob', 'report', { schedule: '* * * * *', jobTemplate: { spec: jobSpec() } }),
    pod('alone'), pod('part', podSpec(), { ownerReferences: [owner] }), claim('spare'));
  await see(page, card('StatefulSet db', '.slot'), /db-2Ready · rev.1 · node-\ddata-db-2 · 1Gi.Bound/);
  await see(page, card('DaemonSet agent', '.slots'), /node-1Ready.*node-2Ready.*node-3Ready/);
  await see(page, card('ReplicaSet loose'), '1 / 1 ready');
  await see(page, card('Job once'), /Complete.*2 \/ 2 done/);
  await see(page, card('Bare pods', '.slots'), /^aloneReady · node-\d$/);
  await see(page, card('Widget gadget', '.slots'), /^partReady/);
  await see(page, card('Claims'), /^Claimsspare · 1Gi.PendingNo pod uses it$/);
  await press(page, 'Advance');
  await see(page, card('CronJob report', '.set'), /report-\d+ Complete/);
  assert.equal(await page.locator('article').count(), 8);
  assert.equal(await page.locator('.obstacle').count(), 0);

  await rig.shell('kubectl-lite scale statefulset/db --replicas 2');
  await see(page, card('StatefulSet db', '.vacant'), /db-2No poddata-db-2.*Kept/);
  await press(page, 'Broken');
  await see(page, card('StatefulSet db', '.set'), /rev 2app:2-crash-loop.*1 CrashLoopBackOff/);
  await press(page, 'Roll back');
  await see(page, card('StatefulSet db', '.set'), /rev 3app:1.*2 \/ 2 ready/);
});

test('a pod that is stuck says why, and what to do', async (t) => {
  const onFirst = { nodeSelector: { 'kubernetes.io/hostname': 'node-1' } };
  const strict = { annotations: { 'sim.skiff/strict': 'true' } };
  /** @param {string} app */
  const term = (app) => ({ labelSelector: { matchLabels: { app } }, topologyKey: 'kubernetes.io/os' });
  /** @param {string} sort @param {string} app */
  const affinity = (sort, app) => (
    { affinity: { [sort]: { requiredDuringSchedulingIgnoredDuringExecution: [term(app)] } } });
  const port = { ports: [{ containerPort: 80, hostPort: 80 }] };
  const spread = { maxSkew: 1, topologyKey: 'rack', whenUnsatisfiable: 'DoNotSchedule' };
  const secret = { volumes: [{ name: 'keys', secret: { secretName: 'keys' } }] };
  const key = { env: [{ name: 'A', valueFrom: { configMapKeyRef: { name: 'empty', key: 'colour' } } }] };
  /** @type {[RegExp, object, object?][]} */
  const cases = [
    [/image “app:1-image-pull” cannot be pulled\. Check its name/, podSpec({ image: 'app:1-image-pull' })],
    [/“app” keeps crashing, with exit code 1\. Read its log/, podSpec({ image: 'app:1-crash-loop' })],
    [/readiness probe does not pass/, podSpec({ image: 'app:1-never-ready' })],
    [/readiness gate a\.io\/b is not True/, podSpec({}, { readinessGates: [{ conditionType: 'a.io/b' }] })],
    [/on 3 nodes too little a\.io\/gpu is free\. Lower/, podSpec({ resources: { limits: { 'a.io/gpu': 1 } } })],
    [/on 3 nodes the labels do not match/, podSpec({}, { nodeSelector: { disk: 'none' } })],
    [/on 1 node its host port is taken.*; or /, podSpec(port, onFirst)],
    [/no pod that it must be near/, podSpec({}, affinity('podAffinity', 'nobody'))],
    [/a pod that it must avoid/, podSpec({}, affinity('podAntiAffinity', 'first'))],
    [/another pod’s anti-affinity/, podSpec(), { labels: { app: 'shunned' } }],
    [/label that it is spread by is missing/, podSpec({}, { topologySpreadConstraints: [spread] })],
    [/claim “none” does not exist\. Create the claim/, mounting('none')],
    [/its claim is not bound.*claim slow: Not bound: the storage class “slow” does not exist/, mounting('slow')],
    [/another pod uses its ReadWriteOncePod claim/, mounting('single')],
    [/held back by the gate a\.io\/hold/, podSpec({}, { schedulingGates: [{ name: 'a.io/hold' }] })],
    [/scheduler “other” has chosen no node/, podSpec({}, { schedulerName: 'other' })],
    [/node node-9 does not exist/, podSpec({}, { nodeName: 'node-9' })],
    [/ConfigMap “lost” does not exist\. Create/, podSpec({ envFrom: [{ configMapRef: { name: 'lost' } }] }), strict],
    [/“empty” has no key “colour”/, podSpec(key), strict],
    [/Secret “keys” does not exist/, podSpec({ volumeMounts: [{ name: 'keys', mountPath: '/k' }] }, secret), strict],
    [/real kubelet would wait for.*configmap "lost"/, podSpec({ envFrom: [{ configMapRef: { name: 'lost' } }] })],
  ];
  const first = { ...mounting('single'), ...podSpec(port), ...onFirst, ...affinity('podAntiAffinity', 'shunned') };
  const { rig, page } = await start(t, object('v1', 'ConfigMap', 'empty'), claim('slow', { storageClassName: 'slow' }),
    claim('single', { accessModes: ['ReadWriteOncePod'] }),
    pod('first', first, { labels: { app: 'first' }, finalizers: ['a.io/keep'] }));
  await see(page, '.slot', 'firstReady');
  // An owner apiece gives each a card of its own.
  await rig.apply(list(...cases.map(([, spec, metadata], place) => pod(`p${place}`, spec, {
    ownerReferences: [{ apiVersion: 'a.io/v1', kind: 'Case', name: `c${place}`, uid: `${place}`, controller: true }],
    ...metadata,
  }))));
  for (const [place, [sentence]] of cases.entries()) await see(page, card(`Case c${place}`, '.obstacles'), sentence);

  await rig.shell('kubectl-lite delete pod first --wait=false');
  await see(page, card('Bare pods', '.obstacle'), 'pod first: Deletion waits for the finalizer a.io/keep');
  await rig.shell('kubectl-lite controller pause scheduler');
  await rig.apply(pod('late'));
  await see(page, card('Bare pods', '.obstacle'), 'The scheduler controller is paused');
  await press(page, 'Resume it');
  await see(page, '.slot', 'lateReady');

  const taints = JSON.stringify({ spec: { taints: [{ key: 'gpu', value: 'yes', effect: 'NoSchedule' }] } });
  await rig.shell(`kubectl-lite patch node/node-1 -p '${taints}'`);
  await rig.apply(pod('averse', podSpec({}, onFirst)));
  await see(page, card('Bare pods', '.obstacle'), /on 1 node the taint gpu=yes is not tolerated.*tolerate the taint/i);
});

test('a workload that is stuck says why, and some can be mended there', async (t) => {
  const broken = podSpec({ image: 'app:1-never-ready' });
  const failing = { 'sim.skiff/exit-code': '3' };
  const cron = { schedule: '* * * * *', suspend: true, jobTemplate: { spec: jobSpec() } };
  const { rig, page } = await start(t,
    workload('Deployment', 'web', { progressDeadlineSeconds: 30 }),
    workload('StatefulSet', 'db', { replicas: 3 }, broken),
    workload('StatefulSet', 'old'),
    pod('clash-0'), workload('StatefulSet', 'clash'),
    workload('StatefulSet', 'held', { replicas: 2, updateStrategy: { rollingUpdate: { partition: 1 } } }),
    workload('Deployment', 'lonely', {}, podSpec({}, { serviceAccountName: 'none' })),
    workload('DaemonSet', 'picky', {}, podSpec({}, { nodeSelector: { disk: 'none' } })),
    workload('DaemonSet', 'nameless', {}, podSpec({}, { priorityClassName: 'none' })),
    object('batch/v1', 'Job', 'fails', jobSpec({ backoffLimit: 0 }, failing)),
    object('batch/v1', 'Job', 'retries', jobSpec({}, failing)),
    object('batch/v1', 'CronJob', 'report', cron));
  /** @param {string} label @param {RegExp} sentence */
  const says = (label, sentence) => see(page, card(label, '.obstacle'), sentence);
  await says('StatefulSet db', /waits for ordinal 0, db-0, to be Ready before it creates the next/);
  await says('StatefulSet clash', /another pod has its name/);
  await says('Deployment lonely', /ServiceAccount “none” does not exist/);
  await says('DaemonSet picky', /No node matches/);
  await says('DaemonSet nameless', /PriorityClass “none” does not exist/);
  await says('Job fails', /failed more often than backoffLimit.*exited with code 3/);
  await says('Job retries', /After 1 failure it backs off/);
  await says('CronJob report', /is suspended/);
  await press(page, 'Resume it');
  await see(page, card('CronJob report', 'header'), 'Scheduled');

  await rig.shell(`kubectl-lite annotate statefulset/old rollout.skiff/fixes=off
    kubectl-lite set image statefulset/old app=app:2-crash-loop; kubectl-lite settle
    kubectl-lite rollout undo statefulset/old; kubectl-lite set image statefulset/held app=app:2
    kubectl-lite set image deployment/web app=app:2-image-pull; kubectl-lite clock advance 40s`);
  await says('StatefulSet held', /partition keeps the first 1 pod from being updated/);
  await says('StatefulSet old', /will not replace old-0/);
  await press(page, 'Delete it');
  await see(page, card('StatefulSet old', 'header'), 'Rolled out');
  await says('Deployment web', /no progress within its deadline/);
  await press(page, 'Roll back to the last healthy');
  await see(page, card('Deployment web', 'header'), 'Rolled out');

  await rig.apply(object('v1', 'ResourceQuota', 'small', { hard: { pods: 1 } }));
  await rig.shell('kubectl-lite settle; kubectl-lite scale deployment/web --replicas 2');
  await says('Deployment web', /the quota “small” is used up\. Raise/);
  await rig.shell('kubectl-lite label namespace default pod-security.kubernetes.io/enforce=restricted');
  await rig.apply(workload('StatefulSet', 'root'));
  await says('StatefulSet root', /Pod Security level restricted/);
});

test('a node is drained within its budgets, failed, and brought back', async (t) => {
  const { rig, page } = await start(t, workload('Deployment', 'web', { replicas: 3 }), budget('web', 3),
    workload('DaemonSet', 'agent'), pod('alone', podSpec({}, { nodeName: 'node-3' })));
  await see(page, card('Deployment web', '.aside'), 'Budget web3 healthy, needs 3allows 0 evictions');
  await press(page, 'By node');
  await page.reload();
  await see(page, card('Node node-1', '.tenants'), /default\/agentDaemonSet1 Ready.*default\/webDeployment1 Ready/);

  await press(page, 'Drain node-1');
  await see(page, card('Node node-1', '.obstacle'), /budget default\/web holds up the drain of web-.*needs 3 .* has 3/);
  await rig.apply(budget('web', 2));
  await see(page, '.aside', 'allows 1 eviction');
  await press(page, 'Drain node-1');
  await see(page, card('Node node-1', 'header'), 'Drained');
  await see(page, card('Node node-1', '.tenants'), /^default\/agentDaemonSet1 Ready$/);
  await press(page, 'Drain node-3');
  await see(page, card('Node node-3', '.obstacle'), 'no controller would replace alone');
  await press(page, 'Drain by force node-3');
  await see(page, card('Node node-2', '.tenant'), 'default/webDeployment3 Ready');

  await press(page, 'Fail node-2');
  await see(page, card('Node node-2', '.obstacle'), 'notices after 50 seconds');
  await rig.shell('kubectl-lite clock advance 6m');
  await see(page, card('Node node-2', 'header'), 'NotReady');
  await see(page, card('Pods without a node', '.obstacle'), /3 pods: No node fits: .*cordon/);
  await press(page, 'By workload');
  await see(page, card('Deployment web', '.obstacle'), '3 pods: Stuck in Terminating, because the node node-2');
  await page.goBack();
  await press(page, 'Bring back node-2');
  await see(page, card('Node node-2', '.tenant'), /default\/webDeployment3 Ready$/);
  await press(page, 'Uncordon node-1');
  await see(page, card('Node node-1', 'header'), /Ready$/);

  await page.locator('.write:has(.person)', { hasText: '"down"' }).last().click();
  await see(page, card('Node node-2', 'header'), 'ReadyDown');
});

test('500 pods of any kind take few elements, and what is stuck is never left out', async (t) => {
  const jobs = Array.from({ length: 40 }, (_, place) => object('batch/v1', 'Job', `job-${place}`, jobSpec()));
  const { page } = await start(t, ...jobs, pod('last', podSpec({ image: 'app:1-image-pull' })),
    workload('StatefulSet', 'db', { replicas: 500, podManagementPolicy: 'Parallel' }));
  await see(page, card('StatefulSet db'), /500 Ready.*12 of 500/);
  await press(page, 'Go to Bare pods, which is stuck');
  await see(page, 'article:focus .obstacle', 'cannot be pulled');
  assert.ok((await page.locator('*').count()) < 2500);
  await press(page, 'Show more (18)');
  await see(page, card('Job job-39'), 'Complete');
  await press(page, 'By node');
  await see(page, card('Node node-3'), /default\/dbStatefulSet1\d\d Ready/);
  assert.ok((await page.locator('*').count()) < 2500);
});
