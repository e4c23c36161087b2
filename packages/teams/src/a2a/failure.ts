export const STATUS = { refused: 1, usage: 2, timedOut: 2 } as const;

/** Ends the program with one line on stderr, and the exit status that scripts expect. */
export class Failure extends Error {
  override readonly name = 'Failure';
  readonly status: number;

  constructor(message: string, status: number = STATUS.refused) {
    super(message);
    this.status = status;
  }
}

export const wrongUse = (message: string): Failure => new Failure(message, STATUS.usage);
