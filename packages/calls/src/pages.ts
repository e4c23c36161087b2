/** Each page of one of the orchestrator's lists. */
export async function* pagesOf<Page extends { next: string | null }>(
  ask: (after: string | undefined) => Promise<Page>,
): AsyncGenerator<Page> {
  let after: string | undefined;
  do {
    const page = await ask(after);
    yield page;
    after = page.next ?? undefined;
  } while (after !== undefined);
}
