import { adopt } from '../adopt';
import styles from './extras.css' with { type: 'text' };

export { Dictate } from './dictate';
export { Elsewhere, Halted } from './elsewhere';
export { Helpers } from './helpers';
export { Pictures } from './pictures';

adopt(styles);
