// Finds what runs the phone app in a second engine. WebKitGTK exists only for Linux.
import which from 'which';

export function findWebKit() {
  const [driver, xvfb, xauth] = ['WebKitWebDriver', 'xvfb-run', 'xauth'].map((name) =>
    which.sync(name, { nothrow: true }),
  );
  if (driver && xvfb && xauth) return { driver, xvfb };
  throw new Error(
    'The WebKit test needs WebKitWebDriver, xvfb-run and xauth on PATH. On Debian: apt-get install webkit2gtk-driver xvfb xauth',
  );
}
