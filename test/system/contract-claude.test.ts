import { contract } from '../rig/contract';

contract('claude', { dialog: /Do you want to/ });
