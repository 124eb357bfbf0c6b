/** The `weir` command. Each subcommand is imported only when it runs, which keeps start-up short. */
import { readFileSync } from 'node:fs';
import { enableCompileCache, findPackageJSON } from 'node:module';
import { Command, CommanderError, InvalidArgumentError } from 'commander';
import { messageOf } from '../api/errors.ts';
import { EXIT, isInvalidInput, say } from './exit.ts';
import type { Assignment } from './overrides.ts';

function integer(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

function assignments(text: string, earlier: Assignment[] = []): Assignment[] {
  const split = text.indexOf('=');
  if (split < 1) throw new InvalidArgumentError('Write it as KEY=VALUE.');
  return [...earlier, [text.slice(0, split), text.slice(split + 1)]];
}

const FILE = 'a manifest, or a .ts, .js or .sql job';
const NAMESPACE = "the job's namespace (default: that of the current context)";
const program = new Command('weir').description('Stateful streaming jobs in TypeScript, exactly once').exitOverride();
program.version(JSON.parse(readFileSync(findPackageJSON(import.meta.url)!, 'utf8')).version);

program
  .command('run')
  .description('run a job on this machine, carrying on from its stored state')
  .argument('<file>', FILE)
  .option('--state-dir <dir>', 'where state is kept (default: .weir/<name>)')
  .option('--storage <url>', 'keep checkpoints in s3://bucket/prefix or file:///folder instead')
  .option('-p, --parallelism <n>', 'the number of workers', integer(1, 32_768))
  .option('--param <key=value>', 'set a param of the job', assignments)
  .option('-D, --define <key=value>', 'set a field, such as spec.checkpoint.interval=1s, or a Flink key', assignments)
  .option('--from-savepoint <path>', 'start from this savepoint, unless the job has done so before')
  .option('--allow-non-restored-state', 'leave behind stored state that the job no longer has')
  .option('--watch', 'upgrade the job whenever one of its files is saved')
  .option(
    '--port <n>',
    'serve the dashboard and /metrics on this loopback port (default: 8081, else any free one)',
    integer(0, 65_535),
  )
  .action(async (file, options) => {
    process.exitCode = await (await import('./run-command.ts')).run(file, options);
  });

function jobCommand(name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .argument('[name]', 'a StreamJob on the cluster')
    .option('--state-dir <dir>', 'or the folder of a weir run')
    .option('-n, --namespace <namespace>', NAMESPACE);
}

jobCommand('status', "show a job's status")
  .option('--json', 'print the StreamJob, as kubectl get -o json does')
  .action(async (name, options) => (await import('./status-command.ts')).status(name, options));

jobCommand('doctor', 'find the root cause of trouble in a running job, with its evidence and the fixes in order')
  .option('--json', 'print JSON')
  .action(async (name, options) => (await import('./doctor-command.ts')).doctor(name, options));

jobCommand('savepoint', 'write a self-contained savepoint of a job, and print where it is')
  .option('--to <path>', "a new or empty folder, or s3://bucket/prefix (default on a cluster: in the job's storage)")
  .option('--json', 'print JSON')
  .action(async (name, options) => (await import('./savepoint-command.ts')).savepoint(name, options));

jobCommand('stop', 'stop a job with a savepoint, and wait for that')
  .option('--drain', 'end the input of a weir run first, which fires all event-time timers and finishes it for good')
  .option('--json', 'print JSON')
  .alias('suspend')
  .action(async (name, options) => (await import('./stop-command.ts')).stop(name, options));

jobCommand('retry', 'launch a job again with its state, also if it has failed or was rolled back')
  .alias('restart')
  .action(async (name, options) => (await import('./retry-command.ts')).retry(name, options));

function clusterCommand(name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .argument('<name>', 'a StreamJob on the cluster')
    .option('-n, --namespace <namespace>', NAMESPACE);
}

clusterCommand('resume', 'start a suspended job again').action(async (name, options) =>
  (await import('./resume-command.ts')).resume(name, options),
);

clusterCommand('logs', "print the logs of a job's pods")
  .option('-f, --follow', 'go on printing')
  .option('--previous', 'print those of the containers before their last restart')
  .option('--tail <n>', 'print only the last lines of each pod', integer(0, 2 ** 31))
  .action(async (name, options) => (await import('./kubectl-commands.ts')).logs(name, options));

jobCommand('dashboard', "print the URL of a job's dashboard, and on a cluster forward a port to it")
  .option('--port <n>', 'the loopback port to forward (default: any free one)', integer(1, 65_535))
  .option('--json', 'print JSON')
  .action(async (name, options) => (await import('./kubectl-commands.ts')).dashboard(name, options));

jobCommand('skip', 'pass over the one record that a job fails on')
  .option('--source <uid>', 'with --position: pass over this record instead')
  .option('--position <text>', 'as the error gives it, such as "orders partition 3 offset 17"')
  .option('--lost-offsets', 'instead, carry on once from the earliest offset wherever Kafka no longer has the next')
  .option('--json', 'print JSON')
  .action(async (name, options) => (await import('./skip-command.ts')).skip(name, options));

jobCommand('restore', 'take a job back to a retained checkpoint or a savepoint, or list those')
  .option('--checkpoint <id>', 'a retained checkpoint', integer(1, Number.MAX_SAFE_INTEGER))
  .option('--savepoint <path>', "a savepoint's folder or s3:// URL")
  .option('-y, --yes', 'do not ask, although output will repeat')
  .option('--cancel', 'take back the skips and restores that still wait for a start')
  .option('--json', 'print JSON')
  .action(async (name, options) => (await import('./restore-command.ts')).restore(name, options));

program
  .command('init')
  .description('write a typed starter project with a test')
  .argument('[dir]', 'where to write it', '.')
  .action(async (dir) => (await import('./init-command.ts')).init(dir));

program
  .command('test')
  .description('run a file of node:test tests that imports weir/testing')
  .argument('<file>')
  .action(async (file) => (await import('./script-command.ts')).runScript(file, []));

const SAVEPOINT = "a savepoint's folder or s3:// URL, or the status.lastSavepoint.path of a stopped job";
const state = program.command('state').description('look into savepoints, and make new ones from them');

state
  .command('list')
  .description('print the states that a savepoint holds')
  .argument('<path>', SAVEPOINT)
  .option('--json', 'print JSON, not a table')
  .action(async (path, options) => (await import('./state-command.ts')).list(path, options));

state
  .command('dump')
  .description('print one state, as one {"key":…,"value":…} a line')
  .argument('<path>', SAVEPOINT)
  .requiredOption('--uid <uid>', "the step's uid")
  .requiredOption('--state <name>', "the state's name")
  .action(async (path, options) => (await import('./state-command.ts')).dump(path, options));

state
  .command('summary')
  .description("print each state's size and its largest keys")
  .argument('<path>', SAVEPOINT)
  .option('--top <n>', 'how many keys to show for each state', integer(0, 1000), 5)
  .option('--json', 'print JSON, not tables')
  .action(async (path, options) => (await import('./state-command.ts')).summary(path, options));

state
  .command('diff')
  .description('print each key whose state differs between two savepoints')
  .argument('<before>', SAVEPOINT)
  .argument('<after>', 'another')
  .option('--uid <uid>', 'compare only this step')
  .option('--state <name>', 'compare only states of this name')
  .option('--json', 'print one JSON object a line')
  .action(async (before, after, options) => (await import('./state-command.ts')).diff([before, after], options));

state
  .command('run')
  .description('run a TypeScript script that imports weir/state')
  .argument('<script>')
  .argument('[args...]', "the script's process.argv, from index 2 on")
  .allowUnknownOption()
  .action(async (script, args) => (await import('./script-command.ts')).runScript(script, args));

program
  .command('validate')
  .description('check a manifest and compile its code, running nothing')
  .argument('<file>', FILE)
  .option('--param <key=value>', 'set a param of the job', assignments)
  .option('--json', 'print JSON')
  .action(async (file, options) => (await import('./validate-command.ts')).validate(file, options));

program
  .command('explain')
  .description("print a job's steps, and what bounds the state of each")
  .argument('<file>', FILE)
  .option('--param <key=value>', 'set a param of the job', assignments)
  .option('--json', 'print JSON')
  .action(async (file, options) => (await import('./explain-command.ts')).explain(file, options));

program
  .command('package')
  .description('print a manifest that holds a job with all its files and npm dependencies')
  .argument('<file>', FILE)
  .option('--name <name>', "the StreamJob's name (default: the manifest's, or that of the file)")
  .option('-p, --parallelism <n>', 'the number of workers', integer(1, 32_768))
  .option('--param <key=value>', 'set a param of the job', assignments)
  .option('--upload <url>', 'put the code below s3://bucket/prefix, and refer to it from the manifest')
  .action(async (file, options) => {
    process.stdout.write(await (await import('./package-command.ts')).packageFile(file, options, say));
  });

program
  .command('import')
  .description("print a StreamJob for a job of Flink's, and list what is left to do")
  .argument('<file>', 'a FlinkDeployment, a FlinkSessionJob, or a config.yaml or flink-conf.yaml')
  .option('--name <name>', "the name of a configuration file's StreamJob (default: that of the file)")
  .option('--json', 'print each resource with its lists, as JSON')
  .action(async (file, options) => (await import('./import-command.ts')).importFile(file, options));

program
  .command('operator')
  .description('run the Kubernetes operator, as the chart does')
  .action(async () => (await import('../operator/kubernetes/main.ts')).runOperator(process.env));

enableCompileCache();
// On an old Node, bin/weir.js forks this process, which must not outlive it.
process.on('disconnect', () => process.exit(EXIT.failed));
process.channel?.unref();
// A reader that has left, as `head` does, is no reason to drop a job without its savepoint.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.invalid;
  } else {
    say(messageOf(error));
    process.exitCode = isInvalidInput(error) ? EXIT.invalid : EXIT.failed;
  }
}
