import '../ui/ui.css';
import './phone.css';
import { render } from 'preact';
import { App } from './app';
import { takeLink } from './connect';
import { enter, openLink } from './entry';
import { machines } from './machines';
import { followAddress } from './route';
import { followViewport } from './viewport';

/** A newly scanned code reaches an open tab as a change of its address. */
function onAddress(): boolean {
  const link = takeLink();
  followAddress();
  if (link) void openLink(link);
  return link !== undefined;
}

if (!onAddress()) enter(machines.value[0]);
addEventListener('popstate', onAddress);
followViewport();
document.body.replaceChildren();
render(<App />, document.body);
