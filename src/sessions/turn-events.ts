import { EventEmitter } from 'node:events';
import type { ChangedFile } from '../protocol/changes';
import type { Session } from './session';

export interface TurnChanges {
  /** For the commands `changes` and `undo`. A turn that changed nothing leaves no step. */
  step: string;
  /** The top of the working tree, which the files' paths start from. */
  root: string;
  files: ChangedFile[];
}

interface Events {
  began: [session: Session];
  /** Comes once the last snapshot is taken. `changes` is null without git, or if a snapshot failed. */
  ended: [session: Session, changes: TurnChanges | null];
  /** An undo, or the undo of one, has changed files. */
  undid: [session: Session];
}

/** Every session's turns. A turn that an earlier host began has only its `ended` here. */
export const turnEvents = new EventEmitter<Events>();
