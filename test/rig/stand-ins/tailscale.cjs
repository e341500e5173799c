// Answers as Tailscale's command line does.
module.exports = ({ args, state, save }) => {
  const { backend = 'Running', https = true, consent = true, denied, daemon = true, serve = {} } = state;
  const name = 'desk.tail1234.ts.net';
  const fail = (text) => (console.error(text), process.exit(1));
  const flag = (key) => args.find((arg) => arg.startsWith(`--${key}=`))?.split('=')[1];
  if (!daemon) fail("failed to connect to local tailscaled; it doesn't appear to be running");
  if (args.join(' ') === 'status --json') {
    const signedOut = backend === 'NeedsLogin';
    const AuthURL = signedOut ? 'https://login.tailscale.com/a/1a2b3c' : '';
    const Self = { DNSName: signedOut ? '' : `${name}.` };
    return console.log(JSON.stringify({ BackendState: backend, AuthURL, Self, CertDomains: https ? [name] : null }));
  }
  if (args.join(' ') === 'serve status --json') return console.log(JSON.stringify(serve));

  const [port, off] = [flag('https'), args.at(-1) === 'off'];
  const at = `${name}:${port}`;
  if (args[0] !== 'serve' || !port || !(off || args.includes('--bg'))) fail('Error: invalid argument format');
  if (!off && !https && consent) {
    console.log('\nServe is not enabled on your tailnet.\nTo enable, visit:\n');
    console.log('         https://login.tailscale.com/f/serve?node=n1234CNTRL\n');
    return setInterval(() => {}, 1000);
  }
  if (denied) fail('sending serve config: Access denied: serve config denied');
  const Handlers = { ...serve.Web?.[at]?.Handlers, '/': off ? undefined : { Proxy: args.at(-1) } };
  const gone = off && (!flag('set-path') || Object.keys(Handlers).length === 1);
  const TCP = { ...serve.TCP, [port]: gone ? undefined : { HTTPS: true } };
  const Web = { ...serve.Web, [at]: gone ? undefined : { Handlers } };
  // Serving on a port switches its Funnel off.
  const AllowFunnel = serve.AllowFunnel && { ...serve.AllowFunnel, [at]: undefined };
  save({ serve: { ...serve, TCP, Web, AllowFunnel } });
};
