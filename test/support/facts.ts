import { join } from 'node:path';
import { scratch, write } from './scratch.ts';

export const SECRET = 'planted-9f3k2';

/** One container as `docker inspect` prints it, with a secret wherever people put one. */
export const inspected = (name = 'web', more: object = {}) => ({
  Name: `/${name}`,
  Args: [`--password=${SECRET}`],
  State: {
    Status: 'running',
    ExitCode: 0,
    OOMKilled: false,
    Error: SECRET,
    Health: { Status: 'healthy', Log: [{ Output: SECRET }] },
  },
  Config: {
    Image: 'nginx:1.27',
    Cmd: ['sh', '-c', `echo "${SECRET}" ]} ! \\`],
    Env: [`KEY=${SECRET}`, 'TZ=Europe/Oslo', `NOT_TZ=${SECRET}`],
    Labels: {
      'traefik.basicauth': SECRET,
      'com.docker.compose.project': 'site',
      'com.docker.compose.service': name,
      'com.docker.compose.project.config_files': `/srv/a.yaml,https://me:${SECRET}@git.example/b.yaml`,
    },
  },
  HostConfig: {
    NetworkMode: 'site_default',
    RestartPolicy: { Name: '' },
    LogConfig: { Type: 'splunk', Config: { 'splunk-token': SECRET, 'max-size': '10m' } },
  },
  Mounts: [{ Source: '/srv/my "site"', Destination: '/data' }],
  NetworkSettings: {
    Networks: { site_default: { DriverOpts: { key: SECRET } } },
    Ports: { '80/tcp': [{ HostIp: '::', HostPort: '8080' }], '53/udp': null },
  },
  ...more,
});

const RESOURCES = [
  { type: 'pool', pool: 'p', comment: SECRET },
  { type: 'node', node: 'pve', status: 'online', disk: 5, maxdisk: 5284205195264 },
  { type: 'lxc', node: 'pve', vmid: 101, name: 'dns', status: 'stopped', template: 0, tags: SECRET },
  { type: 'storage', node: 'pve', storage: 'local', status: 'available', shared: 1, disk: 9, maxdisk: 10 },
];

/** A PATH that starts with stand-ins for every program that a collector asks. `scripts` replaces some. */
export function standIns({
  containers = JSON.stringify([inspected()], null, 4),
  resources = JSON.stringify(RESOURCES),
  scripts = {} as Record<string, string>,
} = {}) {
  const folder = scratch();
  const all = {
    docker: `case "$*" in
      'ps -aq --no-trunc') echo abc ;;
      'inspect --type container abc') cat '${write(join(folder, 'containers'), containers)}' ;;
      'info --format {{json .}}') echo '{"ServerVersion":"27.1.0","LoggingDriver":"json-file","HttpProxy":"${SECRET}"}' ;;
      *) exit 2 ;;
    esac`,
    pvesh: `[ "$*" = 'get /cluster/resources --output-format json' ] && cat '${write(join(folder, 'resources'), resources)}'`,
    timedatectl: 'echo America/New_York',
    systemctl: `[ "$1" = list-units ] && printf '%s\\n' 'mnt-a\\x2db.mount loaded failed failed A "disk"'`,
    ss: `printf '%s\\n' 'udp UNCONN 0 0  127.0.0.53%lo:53  0.0.0.0:*' 'tcp LISTEN 0 128 [::]:22 [::]:*' 'tcp LISTEN 0 128 [::]:22 [::]:*'`,
    stat: 'shift 3; for path; do echo "4096 1000000000 100 50 10 4 $path"; done',
    ...scripts,
  };
  for (const [name, script] of Object.entries(all)) write(join(folder, name), `#!/bin/sh\n${script}\n`, 0o755);
  return `${folder}:${process.env.PATH}`;
}

export const factsOf = (host: string, more: object = {}) => ({
  version: 1,
  host,
  collected_at: new Date().toISOString(),
  ...more,
});

export const fileFacts = (home: string, host: string, more: object = {}) =>
  write(join(home, 'facts', `${host}.json`), JSON.stringify(factsOf(host, more)));
