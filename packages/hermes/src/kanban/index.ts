export * from './board.ts';
export { isOpenCard, type Card } from './cards.ts';
