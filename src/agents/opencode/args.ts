import { Problem } from '../../protocol/errors';

/** The flags of a plain `opencode` that its server does not take, and that Baton carries out itself. */
const VALUED: Record<string, string> = {
  '-m': 'model',
  '--model': 'model',
  '--agent': 'mode',
  '--variant': 'effort',
  '-s': 'session',
  '--session': 'session',
  '--prompt': 'prompt',
};
const SWITCHES: Record<string, string> = {
  '-c': 'continue',
  '--continue': 'continue',
  '--fork': 'fork',
  '--auto': 'auto',
};

export interface Arguments {
  own: Record<string, string | undefined>;
  serve: string[];
  attach: string[];
}

/** Shares the user's arguments out among Baton, the server and the terminal UI. */
export function splitArguments(args: string[]): Arguments {
  const split: Arguments = { own: {}, serve: [], attach: [] };
  const rest = [...args];
  for (let arg; (arg = rest.shift()) !== undefined;) {
    const [, flag = '', inline] = /^(-[^=]*)(?:=(.*))?$/s.exec(arg) ?? [];
    const value = () => {
      const given = inline ?? rest.shift();
      if (given === undefined) throw new Problem(`${flag} needs a value.`);
      return given;
    };
    const [valued, switched] = [VALUED[flag], SWITCHES[flag]];
    if (valued) split.own[valued] = value();
    else if (switched) split.own[switched] = inline === 'false' ? undefined : 'on';
    else if (flag === '--replay-limit') split.attach.push(flag, value());
    else if (flag === '--mini' || flag === '--no-replay') split.attach.push(arg);
    else if (flag === '--hostname' || flag.startsWith('--mdns')) {
      throw new Problem(`Baton keeps OpenCode's server on this machine. Leave out ${flag}.`);
    } else {
      split.serve.push(arg);
      if (flag === '--pure') split.attach.push(arg);
    }
  }
  return split;
}
