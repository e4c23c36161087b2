export { findBackup, newBackupPath, pruneBackups } from './backup-folder.ts';
export { latestChat, type Chat } from './latest-chat.ts';
export { listSessions } from './list.ts';
export { planRemoval, removeSession, type RemovalPlan } from './remove.ts';
export { planRestore, restoreSession } from './restore.ts';
export { openSqlite, type Sqlite } from './sqlite.ts';
export { checkWritable } from './store.ts';
