// Derives a goal's mutants from its sentences and from the trace of its passing run.

/**
 * @typedef {{ name: string, do?: string | string[], expect?: string | string[] }} Goal
 * @typedef {{ by: string, role?: string, name?: unknown, text?: unknown, inner?: LocatorPart[] }} LocatorPart
 * @typedef {{ do: string, on?: LocatorPart[], options?: unknown[] }} Action
 * @typedef {{ name: string, role: string, record?: string, action: string }} Target
 * @typedef {'ignored' | 'status-500' | 'aborted'} WriteFault
 * @typedef {object} Mutant
 * @property {string} kind
 * @property {string} description
 * @property {import('./page-mutator.mjs').PageMutation} [page]
 * @property {WriteFault} [write]
 * @property {Goal} [goal] replaces the goal, which then has no spec to run
 */

/** A sign-in step names no button: it may submit the form by any means. */
const SIGN_IN_PHRASE = /\b(log|sign) in (as|with)\b/gi;

/** The first rule that matches a sentence negates it. @type {[RegExp, string][]} */
const NEGATIONS = [
  [/^No error/, 'An error'],
  [/ (is|am) not /, ' $1 '],
  [/ contains /, ' does not contain '],
  [/ has /, ' does not have '],
  [/ (is|am) (?=[^"]*("[^"]*"[^"]*)*$)/, ' $1 not '],
];

/** @param {string | string[]} [block] */
const splitLines = (block = []) => [block].flat().flatMap((text) => text.trim().split('\n'));

/** @param {LocatorPart[]} locator @returns {{ name: string, role: string }[]} */
function listNames(locator) {
  return locator.flatMap(({ by, role, name, text, inner }) => {
    const label = name ?? text;
    if (inner)
      return by === 'has' ? listNames(inner).map((part) => ({ ...part, role: 'row' })) : [];
    if (typeof label !== 'string') return [];
    return [
      { name: label.replace(/[ :*…]+$/, ''), role: by === 'has_text' ? 'row' : (role ?? by) },
    ];
  });
}

/**
 * Returns the elements that `actions` operated and that `text` names, in order of use.
 * @param {Action[]} actions
 * @param {string} text
 */
function listTargets(actions, text) {
  const targets = actions.flatMap((action) => {
    const names = listNames(action.on ?? []);
    const record = names.find(({ role }) => role === 'row')?.name;
    const options = (action.options ?? []).map((name) => ({ name: String(name), role: 'option' }));
    return [...names, ...options]
      .filter(({ role }) => !['form', 'dialog', 'region', 'navigation', 'main'].includes(role))
      .map((part) => ({
        ...part,
        action: action.do,
        record: part.role === 'row' ? undefined : record,
      }));
  });
  const isNamed = (/** @type {Target} */ { name }) =>
    new RegExp(`(?<!\\p{L})${RegExp.escape(name)}(?![\\p{L}\\d])`, 'iu').test(text);
  return [...new Map(targets.filter(isNamed).map((target) => [target.name, target])).values()];
}

/** @param {Target} target */
const isRecordName = ({ name, role }) => role === 'row' || /\d$/.test(name);

/**
 * Returns a name that contains the target's own and means something else.
 * @param {Target} target
 * @param {number} index alternates between a negation and a widening
 */
function getNearMiss(target, index) {
  const { name, role } = target;
  if (isRecordName(target)) return `${name}2`;
  if (role !== 'button') return `Former ${name}`;
  return index % 2 && !/ all$/i.test(name) ? `${name} all` : `Don't ${name.toLowerCase()}`;
}

/** @param {Target} target @param {number} index @returns {Mutant[]} */
function mutateTarget(target, index) {
  const { name, record } = target;
  const page = { name, record, isRecord: isRecordName(target) };
  const replacement = getNearMiss(target, index);
  return [
    { kind: 'target removed', description: name, page: { ...page, operation: 'remove' } },
    {
      kind: 'target renamed',
      description: replacement,
      page: { ...page, operation: 'rename', replacement },
    },
  ];
}

/** @param {Goal} goal @returns {Mutant[]} */
function mutateExpectations(goal) {
  return splitLines(goal.expect).flatMap((sentence) => {
    const rule = NEGATIONS.find(([pattern]) => pattern.test(sentence));
    if (!rule) throw new Error(`No rule in NEGATIONS matches the expectation: ${sentence}`);
    const negation = sentence.replace(...rule);
    /** @type {Mutant[]} */
    const mutants = [
      { kind: 'expectation negated', description: negation, goal: { ...goal, expect: [negation] } },
    ];
    const name = /^"([^"{]+)" is (visible|shown)$/.exec(sentence)?.[1];
    if (name) {
      mutants.push({
        kind: 'expected text hidden',
        description: name,
        page: { operation: 'hide-text', name },
      });
    }
    return mutants;
  });
}

/**
 * @param {Goal} goal
 * @param {{ flow: { passages: { steps: { act?: { action: Action } }[] }[] } }} trace
 * @param {{ writeFaults: WriteFault[], targetCount: number }} options only the last `targetCount` targets are mutated
 * @returns {Mutant[]}
 */
export function listMutants(goal, trace, { writeFaults, targetCount }) {
  const steps = trace.flow.passages.flatMap((passage) => passage.steps);
  const actions = steps.flatMap((step) => step.act?.action ?? []);
  const targets = listTargets(
    actions,
    splitLines(goal.do).join('\n').replace(SIGN_IN_PHRASE, ''),
  ).slice(-targetCount);
  const mutants = [...targets.flatMap(mutateTarget), ...mutateExpectations(goal)];
  const button = targets.findLast(({ action, role }) => action === 'click' && role === 'button');
  mutants.push(
    ...writeFaults.map((write) => ({ kind: 'write dropped', description: write, write })),
  );
  if (button) {
    const { name, record } = button;
    mutants.push({
      kind: 'handler dropped',
      description: name,
      page: { operation: 'disable', name, record },
    });
  }
  return mutants;
}
