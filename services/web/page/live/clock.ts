import { createContext } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';

/** The server's time: a phone's own clock may be wrong. */
export const NowMs = createContext(0);

export const useNowMs = (): number => useContext(NowMs);

export function useTicking(): number {
  const [, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), 1000);
    return () => clearInterval(timer);
  }, []);
  return Date.now();
}
