import { contract } from '../rig/contract';

contract('codex', { dialog: /Would you like to run/ });
