// Answers as GitHub's command line does when it may not prompt.
const { execFileSync } = require('node:child_process');

module.exports = ({ args, state, save }) => {
  const fail = (text, code = 1) => (console.error(text), process.exit(code));
  const git = (...all) => execFileSync('git', all, { encoding: 'utf8' }).trim();
  const has = (flag) => args.some((arg) => arg.split('=')[0] === flag);
  if (state.signedOut) fail('To get started with GitHub CLI, please run:  gh auth login', 4);
  if (args[0] === 'repo') return console.log('main');

  const [branch, url] = [git('branch', '--show-current'), 'https://github.example/me/app/pull/7'];
  if (!has('--fill') && !(has('--title') && has('--body'))) fail('must provide `--title` and `--body` (or `--fill`)');
  if (!git('ls-remote', 'origin', branch).startsWith(git('rev-parse', 'HEAD'))) {
    fail('aborted: you must first push the current branch to a remote, or use the --head flag');
  }
  if (state.open === branch) fail(`a pull request for branch "${branch}" into branch "main" already exists:\n${url}`);
  save({ open: branch });
  console.log(url);
};
