"""See one notebook through to its end, whatever its cells do.

A statement that breaks a limit or crashes Python ends its process. The notebook then starts again
and steps over that statement, so the failure costs only what depends on it.
"""

import os
import queue
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO

import msgspec

from bayeslabs.grading.run import limits, protocol
from bayeslabs.grading.run.launch import Launch, MachineFault, Process
from bayeslabs.grading.run.limits import Limits, Meter
from bayeslabs.grading.run.protocol import Done, Job, Problem, State, Step

TICK = 0.25
BRIEF = 0.02  # a statement that took less than this has not had time to break a limit
STARTUP_SECONDS = 600

CRASH = "crash", "It crashed Python, as if the kernel had died."
FLOOD = "output", f"It produced more than {limits.REPORT_BYTES // limits.MB} MB of answers."
GARBLED = "output", "It interfered with the grader's record of the answers."

# What the reading thread passes on: an event, or why there will be no more.
Message = protocol.Event | tuple[str, str]


class Stopped(Exception):
    """The instructor pressed Ctrl-C."""


@dataclass
class Run:
    states: dict[str, list[State]] = field(default_factory=dict)  # of each exercise, in order
    problems: list[Problem] = field(default_factory=list)


def supervise(job: Job, launch: Launch, allowed: Limits, stop: threading.Event) -> Run:
    run, meter, fatal = Run(), Meter(allowed), list[Problem]()
    suspect, doubts = None, 0
    while len(fatal) <= limits.RESTARTS:
        with launch() as process:
            ending = _attempt(process, Job(job.cells, job.plans, fatal), meter, run, stop)
        if isinstance(ending, Done):
            run.problems = list(dict.fromkeys(ending.problems + fatal))
            return run
        if ending.kind == "crash" and ending != suspect:
            suspect = ending  # it may have been the machine: believe it if it happens again
            doubts += 1
            if doubts > 2 * limits.RESTARTS:
                raise MachineFault("Python kept dying, each time in another place.")
            continue
        fatal.append(ending)
        if meter.spent:
            break
    else:
        message = f"After {limits.RESTARTS} restarts, the cells after this one were not run."
        fatal.append(Problem(fatal[-1].cell, fatal[-1].line, fatal[-1].kind, message))
    run.problems = fatal
    return run


def _attempt(
    process: Process, job: Job, meter: Meter, run: Run, stop: threading.Event
) -> Done | Problem:
    inbox = queue.SimpleQueue[Message]()
    threading.Thread(target=_listen, args=(process.events, inbox), daemon=True).start()
    with suppress(OSError):  # a process that is already dead is found out below
        protocol.send(process.orders, job)
    os.set_blocking(process.orders.fileno(), False)
    step: Step | None = None
    states: dict[str, list[State]] = {}  # a restart goes through them all again
    last = began = time.monotonic()
    meter.restart()
    while not stop.is_set():
        try:
            message, waited = inbox.get(timeout=TICK), 0.0
        except queue.Empty:
            message, waited = None, TICK
        now = time.monotonic()
        if step is None and not isinstance(message, Step):
            if message is not None or now - began > STARTUP_SECONDS:
                raise MachineFault(f"Python did not start: {process.complaint()}")
            continue

        broken = message if isinstance(message, tuple) else None
        if broken is CRASH and process.starved():
            broken = meter.limits.out_of_memory
        if not broken and (step is None or now - last > BRIEF):
            broken = meter.read(process.family(), waited)
        if broken and step:
            return Problem(step.cell, step.line, *broken, step.exercise)
        if isinstance(message, Done):
            return message
        if isinstance(message, State):
            run.states[message.exercise] = states.setdefault(message.exercise, [])
            states[message.exercise].append(message)
        elif isinstance(message, Step):
            if step is None or message.cell != step.cell or message.line == protocol.START:
                meter.cell_seconds = 0
            step, last = message, time.monotonic()
            with suppress(OSError):
                os.write(process.orders.fileno(), b".")
    raise Stopped


def _listen(events: IO[bytes], inbox: queue.SimpleQueue[Message]) -> None:
    room = limits.REPORT_BYTES
    try:
        for _ in range(limits.REPORT_MESSAGES):
            content = protocol.receive(events, room)
            room -= len(content)
            inbox.put(msgspec.msgpack.decode(content, type=protocol.Event))
        inbox.put(FLOOD)
    except OverflowError:
        inbox.put(FLOOD)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        inbox.put(GARBLED)
    except (EOFError, OSError, ValueError):
        inbox.put(CRASH)
