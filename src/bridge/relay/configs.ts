// The text of a relay's configuration files.
import { BlockList, isIPv4 } from 'node:net';
import { MAX_FRAME } from '../../protocol/limits';
import { MAX_PENDING, RELAY_PATH } from '../../seal/address';
import { KEY_PATH } from '../../seal/websocket';
import { HEADERS } from '../app-files';

/** One nats-server. It takes WebSockets at `port`, and its cluster at the next one. */
export interface Node {
  host: string;
  port: number;
}

export interface Plan {
  origin: string;
  nodes: Node[];
  /** Counts the devices' keys. */
  generation: number;
}

const NOTICE = '# Written by `baton relay init`, which replaces it when it is run again.';

const PRIVATE = new BlockList();
for (const range of ['127.0.0.0/8', '10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '100.64.0.0/10']) {
  const [address = '', bits] = range.split('/');
  PRIVATE.addSubnet(address, Number(bits));
}

/** Any other name could lead anywhere, so it counts as public. */
export const isPrivate = (host: string): boolean => host === 'localhost' || (isIPv4(host) && PRIVATE.check(host));

export const nodeName = (index: number): string => `node-${index + 1}`;

export function natsConfig({ nodes }: Plan, index: number, keys: Record<'machines' | 'devices' | 'cluster', string>) {
  const { host, port } = nodes[index] as Node;
  const routes = nodes.toSpliced(index, 1).map((node) => `nats://relay:${keys.cluster}@${node.host}:${node.port + 1}`);
  const cluster = `cluster {
  name: baton
  listen: "${host}:${port + 1}"
  no_advertise: true
  authorization { user: relay, password: "${keys.cluster}" }
  routes: ${JSON.stringify(routes)}
}
`;
  return `${NOTICE}
server_name: ${nodeName(index)}
# It cannot be switched off, so it gets any free port on loopback.
listen: "127.0.0.1:-1"
websocket { listen: "${host}:${port}", no_tls: true }
max_payload: ${MAX_FRAME + 1024}
max_pending: ${MAX_PENDING}
max_subscriptions: 8
write_deadline: "5s"
ping_interval: "20s"
authorization { timeout: 10 }
accounts { baton { users: [
  # Machines
  { nkey: ${keys.machines}, permissions: { publish: ["up.*.*", "dn.*.*"], subscribe: ["up.*.*", "dn.*.*"] } }
  # Devices
  { nkey: ${keys.devices}, permissions: { publish: "up.*.*", subscribe: "dn.*.*" } }
] } }
${routes.length ? cluster : ''}`;
}

export function caddyfile({ origin, nodes }: Plan): string {
  const { hostname } = new URL(origin);
  const local = [
    `default_bind ${hostname === 'localhost' ? '127.0.0.1' : hostname}`,
    `default_sni ${hostname}`,
    'local_certs',
    'auto_https disable_redirects',
  ];
  const options = ['admin off', 'persist_config off', 'skip_install_trust', 'storage file_system data'];
  const headers = Object.entries(HEADERS).map(([name, value]) => `${name} "${value}"`);
  return `${NOTICE}
{
	${[...options, ...(isPrivate(hostname) ? local : [])].join('\n\t')}
}

${origin} {
	reverse_proxy ${RELAY_PATH} ${nodes.map(({ host, port }) => `${host}:${port}`).join(' ')} {
		lb_policy round_robin
		lb_try_duration 3s
		lb_try_interval 50ms
		${nodes.length > 1 ? 'fail_duration 5s' : 'fail_duration 0'}
		transport http {
			dial_timeout 1s
		}
	}
	header {
		${headers.join('\n\t\t')}
	}
	@unhashed not path /assets/*
	header @unhashed Cache-Control no-cache
	header /assets/* Cache-Control "max-age=31536000, immutable"
	respond ${KEY_PATH} relay
	root * app
	file_server {
		precompressed br gzip
	}
}
`;
}

/** The host's network, so that the same configuration serves here and under `baton relay run`. */
export function compose({ nodes }: Plan): string {
  const service = (name: string, image: string, folder: string, command: string, node: number) => `  ${name}:
    image: ${image}
    command: ${command}
    working_dir: /relay
    volumes: ['./${folder}:/relay']
    network_mode: host
    restart: unless-stopped
${nodes.length > 1 ? `    profiles: [${nodeName(node)}]\n` : ''}`;
  const servers = nodes.map((_, at) =>
    service(nodeName(at), 'nats:2.14-alpine', 'nats', `nats-server --config ${nodeName(at)}.conf`, at),
  );
  const caddy = service('caddy', 'caddy:2.11-alpine', 'caddy', 'caddy run', 0);
  return `${NOTICE}\nname: baton-relay\nservices:\n${caddy}${servers.join('')}`;
}
