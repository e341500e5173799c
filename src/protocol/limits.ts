/** UTF-16 units in one prompt. */
export const MAX_PROMPT = 200_000;
export const MAX_QUEUED_PROMPTS = 100;
/** Uploads with one prompt. */
export const MAX_FILES = 20;
export const MAX_NAME = 60;
/** Bytes in one uploaded file. */
export const MAX_UPLOAD = 25 * 1024 * 1024;
export const UPLOAD_TOO_LARGE = 'A file can have at most 25 MB. Send a smaller one, or put it in the project.';
/** Bytes in the uploads of all sessions. */
export const MAX_STORED_UPLOADS = 5 * 1024 ** 3;
/** Bytes in one frame on any transport. Larger messages travel in chunks. */
export const MAX_FRAME = 256 * 1024;
/** Bytes in one message, and in all that one connection may have waiting in either direction. */
export const MAX_MESSAGE = 64 * 1024 * 1024;
/** A timeline's state holds this many of its newest items; the others are read by cursor. */
export const TIMELINE_ITEMS = 200;
export const MAX_COLS = 1000;
export const MAX_ROWS = 500;
export const MAX_STORED_SESSIONS = 2000;
