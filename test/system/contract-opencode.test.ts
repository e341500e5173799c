import { contract } from '../rig/contract';

contract('opencode', { dialog: /Permission required/ });
