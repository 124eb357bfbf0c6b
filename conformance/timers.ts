import type { KeyedContext, KeyedHandlers, KeyedStates } from '../runtime/sdk/index.ts';
import { type Input, type OperatorCase, runOperatorCase } from './operator-case.ts';

interface Params {
  behaviour: keyof typeof BEHAVIOURS;
  domain: 'event' | 'processing';
  delayMs: number;
  processingAt: number;
  eventAt: number;
}

type Behaviour = KeyedHandlers<unknown, Input, unknown>;

function setDelayedTimer({ domain, delayMs }: Params, ctx: KeyedContext<unknown, unknown>): void {
  if (domain === 'event') ctx.timers.onEventTime(ctx.watermark + delayMs);
  else ctx.timers.onProcessingTime(ctx.now + delayMs);
}

const BEHAVIOURS = {
  echoThenConstant: (params: Params): Behaviour => ({
    onRecord({ value }, ctx) {
      ctx.emit(value);
      setDelayedTimer(params, ctx);
    },
    onTimer: (_time, ctx) => ctx.emit(1777),
  }),
  rememberThenReport(params: Params, states: KeyedStates): Behaviour {
    const stored = states.value<number>('stored');
    return {
      onRecord({ value }, ctx) {
        ctx.emit(`INPUT:${value}`);
        stored.update(value);
        setDelayedTimer(params, ctx);
      },
      onTimer: (_time, ctx) => ctx.emit(`STATE:${stored.value()}`),
    };
  },
  twoFixedTimers: ({ processingAt, eventAt }: Params): Behaviour => ({
    onRecord(_input, { timers }) {
      timers.onProcessingTime(processingAt);
      timers.onEventTime(eventAt);
    },
    onTimer: (_time, ctx) => ctx.emit(ctx.timeDomain === 'event' ? 'EVENT:1777' : 'PROC:1777'),
  }),
};

export function runTimerCase(testCase: OperatorCase<Params>): Promise<void> {
  const { params } = testCase;
  return runOperatorCase(testCase, (input) =>
    input.process('timers', (states) => BEHAVIOURS[params.behaviour](params, states)).map((value) => ({ value })),
  );
}
