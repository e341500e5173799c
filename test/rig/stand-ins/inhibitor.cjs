// Runs until it is ended, as `caffeinate` and `systemd-inhibit` do, unless it is given the argument to refuse.
module.exports = ({ args, state: { refuse } }) => {
  if (args.includes(refuse)) {
    console.error('Failed to inhibit: Access denied');
    process.exit(1);
  }
  setInterval(() => {}, 1000);
};
