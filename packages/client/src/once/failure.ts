import { OUTPUT_BYTES_MAX, SHELL_CANNOT_RUN, type RunResult } from '@agent-cpr/proc';
import { formatDuration, MeshError, type ErrorCode } from '@agent-cpr/protocol';
import { stripEscapes } from '@agent-cpr/redact';
import type { Call } from '../transport.ts';
import { outcomeIsOpen } from '../unanswered.ts';
import type { Launch } from './command-lines.ts';

const SSH_OWN_FAILURE = 255;
/** kubectl logs each retry before it says what went wrong. */
const KUBECTL_LOG_LINE = /^[EWI]\d{4} \d\d:/;
const SAID_LINES_MAX = 2;
const SAID_CHARS_MAX = 400;

type Cause = [code: ErrorCode, message: string, nextStep: string];

/** Says why a run of `agent-cpr --once` brought no reply. */
export function launchFailure(launch: Launch, ran: RunResult, call: Call, waitedMs: number): MeshError {
  const lines = stripEscapes(ran.stderr.slice(-10 * SAID_CHARS_MAX)).split('\n');
  const said = lines
    .map((line) => line.trim())
    .filter((line) => line !== '' && !KUBECTL_LOG_LINE.test(line))
    .slice(-SAID_LINES_MAX)
    .join(' ')
    .slice(-SAID_CHARS_MAX);
  const notStarted = ran.timedOut ? undefined : whyNotStarted(launch, ran, said, call.agent);
  const [code, message, nextStep] = notStarted ?? whyCutShort(launch, ran, call, waitedMs);
  return new MeshError(code, said ? `${message} It said: ${said}` : message, {
    nextStep: !notStarted && call.mutates ? outcomeIsOpen(call, code, launch.via) : nextStep,
  });
}

function whyNotStarted(
  { via, place, argv }: Launch,
  { exitCode, startFailure }: RunResult,
  said: string,
  agent: string,
): Cause | undefined {
  const key = `peers.${agent}.${via}`;
  if (startFailure !== undefined)
    return ['no_program', `${argv[0]} cannot be run on this host.`, 'Install it, or put it on PATH.'];
  if (via === 'local') return undefined;
  if (SHELL_CANNOT_RUN.includes(exitCode ?? 0) || /executable file .*not found|exec: .*no such file/i.test(said))
    return [
      'no_program',
      `agent-cpr, or the node that it needs, is not on the PATH of ${place}.`,
      `A remote command gets a shorter PATH than a login. Give full paths in ${key}.command${via === 'ssh' ? ', or in the forced command' : ''}.`,
    ];
  if (via === 'kubectl') return kubectlCause(place, said, key);
  return exitCode === SSH_OWN_FAILURE ? sshCause(place, said, key) : undefined;
}

function sshCause(place: string, said: string, key: string): Cause | undefined {
  if (/Host key verification failed/i.test(said))
    return [
      'host_key',
      `The host key of ${place} is unknown, or has changed.`,
      'Compare its fingerprint with the one on that host, then put it in known_hosts.',
    ];
  if (/Permission denied \(|Too many authentication failures/i.test(said))
    return [
      'no_login',
      `${place} refused the SSH login.`,
      `Check ${key}.identity_file, and authorized_keys there. Nothing can ask for a password or a passphrase.`,
    ];
  if (
    /Could not resolve|connect to host|kex_exchange|banner exchange|Connection (closed|reset) by \S+ port/i.test(said)
  )
    return ['no_host', `${place} cannot be reached over SSH.`, `Check that the host is up and runs sshd, and ${key}.`];
  if (/Bad configuration option|bad configuration options|command-line line 0|Can't open user config/i.test(said))
    return ['config', `ssh does not accept the settings for ${place}.`, `Correct ${key}.`];
  return undefined;
}

function kubectlCause(place: string, said: string, key: string): Cause | undefined {
  if (/\(Forbidden\)|Unauthorized|must be logged in|is forbidden/.test(said))
    return [
      'no_login',
      `The cluster refused access to ${place}.`,
      'The login needs get on pods, and create on pods/exec.',
    ];
  if (/x509: /.test(said))
    return [
      'host_key',
      "The cluster's certificate is not trusted.",
      'Check the certificate authority in the kubeconfig.',
    ];
  if (
    /\(NotFound\)|\(BadRequest\)|connect to the server|connection to the server|context .*(not exist|not found)|container not found|cannot exec into/i.test(
      said,
    )
  )
    return ['no_host', `kubectl cannot reach ${place}.`, `Check that the cluster and the pod are up, and ${key}.`];
  return undefined;
}

function whyCutShort({ via, place }: Launch, ran: RunResult, { agent, request }: Call, waitedMs: number): Cause {
  const byHand = `On ${place}, try \`echo '{"command": "ping"}' | agent-cpr ${agent} --once\`.`;
  if (ran.timedOut)
    return [
      'timeout',
      `${agent} did not answer ${request.command} via ${via} within ${formatDuration(waitedMs)}.`,
      `Try a longer --timeout. ${byHand}`,
    ];
  // The last line break is not counted.
  if (ran.stdout.length >= OUTPUT_BYTES_MAX - 2)
    return ['no_daemon', `More than ${OUTPUT_BYTES_MAX / 2 ** 20} MiB came from ${place}, and no reply.`, byHand];
  const how = ran.exitCode === undefined ? 'was ended' : `exited with status ${ran.exitCode}`;
  return ['no_daemon', `The command on ${place} ${how}, without a reply.`, byHand];
}
