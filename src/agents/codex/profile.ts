import { join } from 'node:path';
import { parse, TomlError } from 'smol-toml';
import { Problem } from '../../protocol/errors';
import { readText } from '../../system/files';

/** The keys whose values can be secrets. */
const SECRET = /^(\w*bearer_token|\w*secret|(?:http_)?headers|query_params|env|set)$/;

/** The server takes no `--profile`, and the UI passes only a part of one on. So the server gets it as overrides. */
export function overridesOf(profile: string, home: string): string[] {
  const path = join(home, `${profile}.config.toml`);
  const inline = (value: unknown): string => {
    if (Array.isArray(value)) return `[${value.map(inline).join(',')}]`;
    if (typeof value !== 'object' || value === null) return JSON.stringify(value);
    const entries = Object.entries(value).map(([key, inner]) => {
      if (!SECRET.test(key)) return `${JSON.stringify(key)}=${inline(inner)}`;
      throw new Problem(`"${key}" in ${path} would show on a command line. Move its table to config.toml.`);
    });
    return `{${entries.join(',')}}`;
  };
  try {
    return Object.entries(parse(readText(path) ?? '')).map(([key, value]) => `--config=${key}=${inline(value)}`);
  } catch (error) {
    // Its own message quotes the file.
    throw error instanceof TomlError
      ? new Problem(`Line ${error.line} of ${path} is no valid TOML. Correct it.`)
      : error;
  }
}
