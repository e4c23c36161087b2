export function isOlder(version: string, than: string): boolean {
  return version.replace(/^v/, '').localeCompare(than, 'en', { numeric: true }) < 0;
}
