import { useEffect, useState } from "react";
import { useOverview } from "./live";

/** The time that ages count to: the clock, or the moment of a snapshot. */
export function useNow(): number {
  const [now, setNow] = useState(Date.now);
  const status = useOverview().data?.status;
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 5000);
    return () => clearInterval(timer);
  }, []);
  return status?.phase === "snapshot" ? (status.asOf ?? now) : now;
}

/** The same by the cluster's clock, for the times that its objects carry. */
export function useClusterNow(): number {
  return useNow() + (useOverview().data?.status.clockOffset ?? 0);
}

/** The value once it has stopped changing for a moment. */
export function useDebounced<Value>(value: Value, delay = 300): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), delay);
    return () => clearTimeout(timer);
  }, [value, delay]);
  return settled;
}
