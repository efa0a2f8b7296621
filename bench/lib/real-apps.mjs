// Each real app's goals, their ground-truth checks, and its data reset.
import fs from 'node:fs';
import path from 'node:path';
import { DatabaseSync } from 'node:sqlite';

import { findFreePort, launchApp } from './servers.mjs';
import { startTodomvc } from './todomvc.mjs';
import { removePath } from './tools.mjs';

/**
 * @typedef {object} RealGoal
 * @property {() => boolean | Promise<boolean>} reached the ground truth
 * @property {RegExp} [mainWrite] matches "METHOD URL BODY" of the request that completes the goal
 */

/**
 * @typedef {object} RealApp
 * @property {Record<string, string>} urls each variant's `APP_URL`; the key is empty if there is only one
 * @property {RealGoal[]} goals
 * @property {() => unknown[][] | Promise<unknown[][]>} listRecords a row for each record, with its key first
 * @property {() => void | Promise<void>} reset
 * @property {() => Promise<void>} stop
 */

const USER_RECORDS = [
  `select 'user ' || id, email, is_staff, is_superuser, is_active from auth_user`,
  `select 'membership ' || user_id || ' ' || group_id from auth_user_groups`,
  `select 'group ' || name from auth_group`,
];

/**
 * Django reopens its files for each request, so restoring them needs no restart.
 * @param {string} name
 * @param {string[]} dataPaths the app's data files and directories
 * @param {{ sql: string, mainWrite: RegExp }[]} goals each query returns 1 once its goal is reached
 * @param {string[]} recordQueries each selects records, with their key first
 * @returns {Promise<RealApp>}
 */
async function startDjangoApp(name, dataPaths, goals, recordQueries) {
  const { url, state, stop } = await launchApp(name, await findFreePort());
  /** @param {string} from @param {string} to */
  function copyData(from, to) {
    for (const entry of dataPaths) {
      removePath(path.join(to, entry));
      fs.cpSync(path.join(from, entry), path.join(to, entry), { recursive: true });
    }
  }
  const backupDirectory = path.join(state, 'fresh');
  copyData(state, backupDirectory);
  /** @param {string} sql */
  function selectRows(sql) {
    using database = new DatabaseSync(path.join(state, 'db.sqlite3'), { timeout: 10_000 });
    return database.prepare(sql).all().map(Object.values);
  }
  return {
    urls: { '': url },
    goals: goals.map(({ sql, mainWrite }) => ({
      reached: () => selectRows(sql)[0][0] === 1,
      mainWrite,
    })),
    listRecords: () => recordQueries.flatMap(selectRows),
    reset: () => copyData(backupDirectory, state),
    stop,
  };
}

/**
 * Starts an app whose `reset` restarts it on the same port.
 * @param {string} name
 * @param {(url: string) => Pick<RealApp, 'goals' | 'listRecords'>} describeApp
 * @returns {Promise<RealApp>}
 */
async function startRestartableApp(name, describeApp) {
  const port = await findFreePort();
  let app = await launchApp(name, port);
  async function reset() {
    await app.stop();
    app = await launchApp(name, port);
  }
  return { urls: { '': app.url }, ...describeApp(app.url), reset, stop: () => app.stop() };
}

const startDjangoAdmin = () =>
  startDjangoApp(
    'django-admin',
    ['db.sqlite3'],
    [
      {
        sql: `select count(*) from auth_user u join auth_user_groups m on m.user_id = u.id
            join auth_group g on g.id = m.group_id
            where username = 'alice' and g.name = 'Editors' and is_staff`,
        mainWrite: /^POST \S*\/change\//,
      },
      {
        sql: `select count(*) from auth_user
            where username = 'dave' and email = 'dave@example.test' and password like 'pbkdf2%'`,
        mainWrite: /^POST \S*\/change\//,
      },
      {
        sql: `select count(*) = 123 and sum(username = 'user117') = 0 from auth_user`,
        mainWrite: /^POST .*\bpost=yes/,
      },
    ],
    USER_RECORDS,
  );

const startOscar = () =>
  startDjangoApp(
    'oscar',
    ['db.sqlite3', 'index'],
    [
      {
        sql: `select count(*) from order_order o join order_line l on l.order_id = o.id
            join order_shippingaddress a on a.id = o.shipping_address_id
            where l.title = 'Moby Dick' and l.quantity = 1 and o.total_incl_tax = 8.99
            and a.postcode = 'N1 9GU'`,
        mainWrite: /^POST \S*\/checkout\/preview\//,
      },
      {
        sql: `select count(*) from basket_line l join basket_basket b on b.id = l.basket_id
            join auth_user u on u.id = b.owner_id join catalogue_product p on p.id = l.product_id
            where u.email = 'erin@example.test' and p.title = 'Dracula' and l.quantity = 3
            and b.status = 'Open'`,
        mainWrite: /^POST \S*\/basket\//,
      },
      {
        sql: `select count(*) from partner_stockrecord
            where partner_sku = 'SKU2' and num_in_stock = 15 and price = 5.95`,
        mainWrite: /^POST \S*\/dashboard\/catalogue\//,
      },
    ],
    [
      ...USER_RECORDS,
      `select 'basket line ' || product_id, quantity from basket_line`,
      `select 'order line ' || title, quantity from order_line`,
      `select 'stock ' || partner_sku, num_in_stock, price from partner_stockrecord`,
      `select 'product ' || id, title, is_public from catalogue_product`,
    ],
  );

const startGitea = () =>
  startRestartableApp('gitea', (url) => {
    const headers = { authorization: `Basic ${btoa('alice:qa-pass-123')}` };
    /** @param {string} route */
    const fetchRoute = (route) => fetch(`${url}/api/v1/repos/${route}`, { headers });
    /** @param {string} route @returns {Promise<any>} */
    const getJson = async (route) => (await fetchRoute(route)).json();
    async function listRecords() {
      const routes = ['search', 'alice/website/issues?state=all', 'alice/website/contents'];
      /** @type {[{ data: any[] }, any[], any[]]} */
      const [repositories, issues, files] = /** @type {any} */ (
        await Promise.all(routes.map(getJson))
      );
      return [
        ...repositories.data.map((entry) => [entry.full_name, entry.private, entry.stars_count]),
        ...issues.map((issue) => [issue.title, issue.state, issue.labels.length, issue.comments]),
        ...files.map((file) => [file.path, file.sha]),
      ];
    }
    /** @type {RealGoal[]} */
    const goals = [
      {
        async reached() {
          /** @type {{ title: string, labels: { name: string }[] }[]} */
          const issues = await (await fetchRoute('alice/website/issues')).json();
          const labels = issues.find(({ title }) => title === 'Logo is blurry')?.labels ?? [];
          return labels.some(({ name }) => name === 'bug');
        },
        mainWrite: /^POST \S*\/issues\/new/,
      },
      {
        async reached() {
          const file = await fetchRoute('alice/website/raw/CHANGELOG.md');
          return file.ok && (await file.text()).includes('First release');
        },
        mainWrite: /^POST \S*\/_new\//,
      },
      {
        reached: async () => (await (await fetchRoute('bob/notes')).json()).private === true,
        mainWrite: /^POST \S*\/repo\/create/,
      },
    ];
    return { goals, listRecords };
  });

const startMailpit = () =>
  startRestartableApp('mailpit', (url) => {
    /** @typedef {{ Subject: string, Read: boolean, Tags: string[] }} Message */
    /** Reads the list, because reading one message would mark that as read. @returns {Promise<Message[]>} */
    const listMessages = async () =>
      (await (await fetch(`${url}/api/v1/messages?limit=100`)).json()).messages;
    /** @param {(messages: Message[]) => boolean} predicate */
    const buildInboxCheck = (predicate) => async () => predicate(await listMessages());
    const listRecords = async () =>
      (await listMessages()).map(({ Subject, Tags }) => [Subject, Tags]);
    const goals = [
      {
        reached: buildInboxCheck(
          (messages) =>
            messages.length === 57 &&
            messages.every((message) => message.Subject !== 'Invoice 1042'),
        ),
        mainWrite: /^DELETE /,
      },
      {
        reached: buildInboxCheck((messages) => {
          const lunch = messages.find((message) => message.Subject === 'Lunch on Friday?');
          return !!lunch?.Read && lunch.Tags.some((tag) => tag.toLowerCase() === 'personal');
        }),
        mainWrite: /^PUT \S+\/tags/,
      },
      {
        reached: buildInboxCheck(
          (messages) =>
            messages.length === 3 &&
            !messages.some((message) => /^Newsletter/.test(message.Subject)),
        ),
        mainWrite: /^DELETE /,
      },
    ];
    return { goals, listRecords };
  });

/** @type {Record<string, () => Promise<RealApp>>} */
export const APPS = {
  'django-admin': startDjangoAdmin,
  oscar: startOscar,
  gitea: startGitea,
  mailpit: startMailpit,
  todomvc: startTodomvc,
};
