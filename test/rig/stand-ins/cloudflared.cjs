// Logs as `cloudflared tunnel --url` does.
module.exports = ({ state: { fault } }) => {
  const log = (text) => console.error(`2026-01-01T10:00:00Z ${text}`);
  log('ERR Configuration file /dev/null was empty');
  log('INF Requesting new quick Tunnel on trycloudflare.com...');
  if (fault === 'offline') {
    console.error(
      'failed to request quick Tunnel: Post "https://api.trycloudflare.com/tunnel": dial tcp: no such host',
    );
    process.exit(1);
  }
  if (fault === 'limit') {
    log('ERR Error unmarshaling QuickTunnel response: error code: 1015 status_code="429 Too Many Requests"');
    console.error("failed to unmarshal quick Tunnel: invalid character 'e' looking for beginning of value");
    process.exit(1);
  }
  log('INF |  Your quick Tunnel has been created! Visit it at (it may take some time to be reachable):  |');
  log(`INF |  https://some-words-${process.pid}.trycloudflare.com                                       |`);
  if (fault !== 'blocked') log('INF Registered tunnel connection connIndex=0 location=ams01 protocol=quic');
  setInterval(() => {}, 1000);
};
