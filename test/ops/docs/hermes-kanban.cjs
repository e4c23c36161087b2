// Stands in for `hermes kanban`. As Hermes does, it exits 0 after an error, and forgets the keys of archived cards.
const fs = process.getBuiltinModule('node:fs');

const file = `${process.env.HERMES_HOME}/board.json`;
const board = JSON.parse(fs.readFileSync(file, 'utf8'));
const [, , , name, verb, ...args] = process.argv.slice(2);
const flag = (wanted) => args.find((arg) => arg.startsWith(`--${wanted}=`))?.slice(wanted.length + 3);
const [first, second] = args.slice(args.indexOf('--') + 1);
const card = board.cards.find(({ id }) => id === first);
const verbs = {
  list: () =>
    board.cards
      .filter(({ status }) => status !== 'archived' || args.includes('--archived'))
      .filter(({ assignee }) => assignee === (flag('assignee') ?? assignee)),
  show: () => ({ task: card, events: card.events, comments: [] }),
  create() {
    const key = flag('idempotency-key');
    const known = board.cards.find((one) => one.key === key && one.status !== 'archived');
    const made = { id: `t_${board.cards.length + 1}`, key, title: first, status: 'ready', comments: [] };
    if (!known) board.cards.push({ ...made, body: flag('body'), assignee: flag('assignee') });
    return board.losesReplies ? '' : (known ?? made);
  },
  comment: () => card.comments.push(second) && `Comment added to ${first}`,
  complete: () => Object.assign(card, { status: 'done', result: flag('result') }).id,
  block: () => Object.assign(card, { status: 'blocked', comments: [...card.comments, second] }).id,
};

if (name === '--board=default') {
  console.log(JSON.stringify(verbs[verb](), null, 2));
  fs.writeFileSync(file, JSON.stringify(board));
} else console.error('kanban: that board does not exist.');
