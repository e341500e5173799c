import { contract } from '../rig/contract';

contract('gemini', { dialog: /Allow execution of/, inputBox: /Type your message/ });
