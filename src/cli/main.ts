#!/usr/bin/env node
// An agent waits for its hooks, so they skip all that the other commands load.
if (process.argv[2] === 'hook') void import('./hook').then(({ runHook }) => runHook());
else void import('./program').then(({ runProgram }) => runProgram());
