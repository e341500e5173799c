// Succeeds at once, unless it is given the argument to refuse.
module.exports = ({ args, state: { refuse } }) => {
  if (!args.includes(refuse)) return;
  console.error('Access denied');
  process.exit(1);
};
