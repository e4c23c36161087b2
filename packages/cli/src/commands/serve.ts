import type { Command } from 'commander';
import { globalsOf } from '../globals.ts';
import { addExamples } from '../help.ts';
import { takeOver } from '../take-over.ts';

export function addServeCommand(program: Command): void {
  const serve = program
    .command('serve')
    .description('Run the orchestrator, a worker, a bridge, a gate or the web page here, until Ctrl-C.');
  const add = (kind: 'orchestrator' | 'worker' | 'bridge', description: string): Command => {
    const command = serve
      .command(kind)
      .description(description)
      .action((options: { name?: string; insecure?: boolean }) => {
        const { nats, config, as } = globalsOf(command);
        return takeOver(kind, { nats, config, as, ...options });
      });
    return command;
  };
  addExamples(add('orchestrator', 'Keep the jobs and start them on time. Of several, one leads.'), [
    'serve orchestrator',
  ]);
  const worker = add('worker', 'Run jobs on this host.')
    .option('--name <name>', "The worker's name; by default the config's.")
    .option('--insecure', 'Work even on a server where anyone may define a job, and so run commands here.');
  addExamples(worker, ['serve worker']);
  const bridge = add('bridge', "Hand peers' messages to this host's agent, and return its answers.")
    .option('--name <name>', "The agent's name; by default the config's.")
    .option('--insecure', "Work even on a server where anyone may send a message in anyone's name.");
  addExamples(bridge, ['serve bridge']);
  const gate = serve
    .command('gate <name>')
    .description("Check and publish the ops crew's reports or posts, as gates/NAME.yaml beside the config says.")
    .option('--insecure', "Work even on a server where anyone may publish in anyone's name.")
    .action((name: string, options: { insecure?: boolean }) => {
      const { nats, config, as } = globalsOf(gate);
      return takeOver('gate', { nats, config, as, name, ...options });
    });
  addExamples(gate, ['serve gate issues']);
  const web = serve
    .command('web')
    .description('Serve a live page of the whole mesh, and metrics for Prometheus.')
    .option('--port <number>', "By default the config's, or 8722. 0 takes any that is free.")
    .option('--actions', 'Offer restart, hold, run now, pause, acknowledge and halt to whoever has the token.')
    .action((options: { port?: string; actions?: boolean }) => {
      const { nats, config, as } = globalsOf(web);
      return takeOver('web', { nats, config, as, ...options });
    });
  addExamples(web, ['serve web', 'serve web --port 8080 --actions']);
  addExamples(serve, ['serve orchestrator', 'serve worker', 'serve bridge', 'serve gate issues', 'serve web']);
}
