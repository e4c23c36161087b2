import type { Job } from '@agent-cpr/calls';

/** Those that Hermes' own scheduler delivers to. */
const HERMES_PLATFORMS =
  /^(telegram|discord|slack|whatsapp|whatsapp_cloud|signal|matrix|mattermost|homeassistant|dingtalk|feishu|wecom|wecom_callback|weixin|sms|email|webhook|bluebubbles|qqbot|yuanbao)(:.+)?$/;
const RELATIVE_SCRIPT = /^\s*["']?([\w.][\w.@+-]*\/|[\w.@+-]+\.(sh|bash|zsh|py|[cm]?js|ts|rb|pl|php)(["'\s;|&]|$))/;

/** Whether it must name a host: it has a team, a workdir, run_as, an identity, a Hermes home or a relative script. */
export function needsHost(job: Job): boolean {
  return (
    (job.team ?? job.workdir ?? job.run_as ?? job.identity ?? job.hermes_home) !== undefined ||
    job.script_style === 'hermes' ||
    RELATIVE_SCRIPT.test(job.script ?? '')
  );
}

/** Whether a delivery target is `local`, `origin`, `all`, or one of Hermes' platforms with or without a chat. */
export function isBuiltInTarget(target: string): boolean {
  return ['local', 'origin', 'all'].includes(target) || HERMES_PLATFORMS.test(target);
}
