// What the list of calls and a call's own screen share.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { printable } from "../../lib/base/display.js";
import { FerryError } from "../../lib/base/error.js";
import { type Call, CallState, type Instance } from "../../lib/gen/ferry/v1/operator_pb.js";
import { type Api, failureOf } from "../api.js";
import { Badge, type Tone } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";

export const REFRESH_MS = 2000;

const STATES: Readonly<Record<CallState, readonly [Tone, string]>> = {
  [CallState.UNSPECIFIED]: ["neutral", "Unknown"],
  [CallState.QUEUED]: ["busy", "Queued"],
  [CallState.RUNNING]: ["busy", "Running"],
  [CallState.SUCCEEDED]: ["good", "Done"],
  [CallState.FAILED]: ["danger", "Failed"],
  [CallState.CANCELED]: ["neutral", "Cancelled"],
};

export function stateOf({ state, hasResidual }: Call): readonly [Tone, string] {
  if (state === CallState.SUCCEEDED && hasResidual) return ["warning", "Handed back"];
  // A later release may have more states.
  return STATES[state] ?? STATES[CallState.UNSPECIFIED];
}

export function StateBadge({ call }: { readonly call: Call }): VNode {
  const [tone, label] = stateOf(call);
  return <Badge tone={tone}>{label}</Badge>;
}

export const isOpen = ({ state }: Call): boolean => state === CallState.QUEUED || state === CallState.RUNNING;

export const methodOf = ({ method }: Call): string => method.slice(method.lastIndexOf("/") + 1);

export const callerOf = ({ caller, actsFor }: Call): string => printable(actsFor ? `${caller} for ${actsFor}` : caller);

export const replicaOf = (instance: Instance | undefined): string =>
  printable(instance ? `${instance.host} (${instance.id.slice(0, 8)})` : "this server");

/** Gives the button for a call, and the error of the last press. */
export function useCancel(api: Api, onDone: () => void): [(call: Call) => VNode, FerryError | undefined] {
  const [error, setError] = useState<FerryError>();
  const cancel = async (id: string): Promise<void> => {
    try {
      const { call, answeredBy } = await api.operator.cancelCall({ id });
      if (call === undefined) {
        const problem = `nothing was cancelled: ${replicaOf(answeredBy)} answered, and does not have the call`;
        throw new FerryError({ code: "failed_precondition", problem, remedy: "open the console of its own replica" });
      }
      setError(undefined);
    } catch (cause) {
      setError(failureOf(cause));
    }
    onDone();
  };
  const button = ({ id }: Call): VNode => (
    <button type="button" aria-label={`Cancel ${id}`} onClick={() => cancel(id)}>
      <Icon name="stop" />
      Cancel
    </button>
  );
  return [button, error];
}
