import './extras.css';

export { Dictate } from './dictate';
export { Elsewhere, Halted } from './elsewhere';
export { Helpers } from './helpers';
export { Pictures } from './pictures';
export { FollowVerdicts, Verdicts } from './verdicts';
