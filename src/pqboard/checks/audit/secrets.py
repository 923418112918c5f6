"""A harness whose calls carry taint: from the target's secrets, the devices and the stubs."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence

from pqboard.checks.audit.declassifier import Declassifier
from pqboard.checks.audit.early_exits import error_status, failure_remark
from pqboard.checks.audit.leaks import Leaks, listed
from pqboard.checks.audit.marks import Marks
from pqboard.checks.audit.result import MadePublic
from pqboard.elf.marks import marks_of
from pqboard.engine.devices.bus import Job
from pqboard.engine.devices.registers import Registers
from pqboard.engine.harness import Harness
from pqboard.engine.isa.registers import PC, REGISTER_NAMES, S0, SP
from pqboard.engine.machine import Call
from pqboard.engine.observers.taint.tracker import Tracker
from pqboard.target.model import Argument, Change, Function, Operand, Reference, Register, Step, Stub, Target

TRNG = "TRNG"
OVERRUN = "past a secret's end"
_CALLEE_SAVED = (*range(4, 12), *range(S0 + 16, S0 + 32))


class TaintedHarness(Harness):
    """Taint also flows through constructors, setup and prepare calls, and into all that they make.

    The exceptions are in `made_public`: after setup, a buffer is public if the target says so, or if
    only a generator went into it, as into a public key.
    """

    follows_marks = wants_wide_gaps = notes_unknowns = True

    def __init__(self, target: Target, function: Function, seed: int) -> None:
        self._environment = target.environment
        self.leaks = Leaks()
        self._value_labels: dict[str, int] = {}  # of the integers that calls returned
        self.decided_bytes: dict[int, int] = {}  # labels that decided.py found, by address
        self.decided_values: dict[str, int] = {}
        self.local_draws: dict[Stub, None] = {}  # the stubs whose bits the call itself should read
        self.own_remarks: list[str] = []
        self.of_setup: dict[str, None] = {}  # remarks on the setup and prepare calls
        self._is_set_up = False
        super().__init__(target, function, seed)
        self._is_set_up, self.tracker.native.labels_read = True, 0

    @functools.cached_property
    def tracker(self) -> Tracker:
        machine = self.machine
        tracker = Tracker(machine, self._on_leak, lambda pc: self.declassifier.excuses(pc))
        machine.bus.on_start, machine.bus.on_complete = self._check_descriptors, self._label_reply
        machine.bus.device(Registers).on_store = self._label_register
        for stub in self._environment.stubs:
            machine.watch(
                stub.address, functools.partial(self._run_stub, stub, machine.watchers[stub.address])
            )
        marks = Marks(machine, tracker, self.leaks, marks_of(machine.elf) if self.follows_marks else ())
        self.declassifier = Declassifier(machine, tracker, self.function.declassify, marks)
        return tracker

    def set_up(self, attempt: int, secrets: Mapping[str, bytes] | None = None) -> None:
        self.tracker.native.measuring = False
        self.tracker.native.steering = 0
        self.tracker.restore({})
        self._value_labels = {}
        self.label_surroundings()
        super().set_up(attempt, secrets)
        released = [each for argument in self.arguments.values() for each in self._release(argument)]
        if secrets is None:
            self.made_public = released

    def label_surroundings(self) -> None:
        for each in self._environment.registers:
            self._label_register(each)

    def construct(self, address: int) -> str | None:
        self._begin_call()
        for each in self.secret_variables:
            for start, end in self.secret_spans(each):
                self.tracker.add_labels(start, end - start, self.leaks.label(each.name))
        return super().construct(address)

    def save_start(self) -> None:
        super().save_start()
        self.steering_in_setup: int = self.tracker.native.steering
        self._at_start = self.tracker.snapshot(), dict(self._value_labels)

    def restore_start(self) -> None:
        super().restore_start()
        self.tracker.restore(self._at_start[0])
        self._value_labels = dict(self._at_start[1])

    def stage(self, changes: Sequence[Change] = (), *labels: str | int, zero_masks: bool = False) -> None:
        tracker = self.tracker.native
        read, tracker.measuring = tracker.labels_read, False
        super().stage(changes, *labels, zero_masks=zero_masks)
        tracker.labels_read, tracker.measuring = read, self._is_set_up

    def enter(self, address: int, operands: Sequence[Operand]) -> None:
        """The secrets are labelled anew for each call, since the last one may have written them."""
        super().enter(address, operands)
        self._begin_call()
        self._label_buffers()
        if operands is self.function.operands:
            self._label_decided()
        for each in operands:
            if isinstance(each.source, Reference):
                self._label_operand(each, each.source)

    def run_step(self, step: Step, phase: str) -> None:
        super().run_step(step, phase)
        self.of_setup |= dict.fromkeys(self._remarks_on(step, f"the {phase} call of {step.symbol}"))
        if step.result:
            kept, labels = self.arguments[step.result[0]], 0
            for register in step.result[1].registers:
                labels |= self.tracker.register_labels(register)
            if kept.is_integer:
                self._value_labels[kept.name] = labels
            else:
                self.tracker.label(self.addresses[kept.name], kept.stored_size, labels)

    def finish(self, *, verify: bool = True) -> Call:
        call = super().finish(verify=verify)
        self.tracker.end_call()
        return call

    def _remarks_on(self, step: Step, who: str) -> Iterator[str]:
        is_unjudged = step.returns is None and not step.result
        if is_unjudged and (status := error_status(self.machine.elf, step.address, self.machine.register(0))):
            yield failure_remark(who, status)
        for register in _CALLEE_SAVED:
            if labels := self.tracker.register_labels(register):
                names, place = listed(self.leaks.names(labels)), REGISTER_NAMES[register]
                yield f"{who} leaves {names} in {place}, but each call starts with fresh registers"
                break

    def _begin_call(self) -> None:
        """What an earlier call left in registers and on the stack is dead."""
        tracker, memory = self.tracker, self.machine.memory
        tracker.begin_call()
        tracker.label(memory.stack.start, memory.initial_sp - memory.stack.start, 0)
        self.declassifier.begin_call()

    def _label_decided(self) -> None:
        for address, labels in self.decided_bytes.items():
            self.tracker.add_labels(address, 1, labels)
        for name, labels in self.decided_values.items():
            self._value_labels[name] = self._value_labels.get(name, 0) | labels

    def _label_operand(self, operand: Operand, source: Reference) -> None:
        tracker, argument, sp = self.tracker, self.arguments[source.name], self.machine.register(SP)
        if operand.is_copied:
            start = self.addresses[source.name] + source.offset
            words = [tracker.labels(start + k, min(4, operand.size - k)) for k in range(0, operand.size, 4)]
        elif argument.is_integer:
            own = 0 if argument.role == "public" else self.leaks.label(argument.name)
            words = [own | self._value_labels.get(argument.name, 0)] * len(operand.place.words)
        else:
            return
        registers = operand.place.registers
        for register, labels in zip(registers, words, strict=False):
            tracker.label_register(register, labels)
        for offset, labels in zip(operand.place.stack, words[len(registers) :], strict=True):
            tracker.label(sp + offset, 4, labels)

    def _label_buffers(self) -> None:
        tracker = self.tracker
        for each in self.arguments.values():
            if each.role in ("secret", "random") and not each.is_integer:
                for start, end in self.secret_spans(each):
                    tracker.add_labels(start, end - start, self.leaks.label(each.name))
                if each.role == "secret" and each.name in self.gaps:
                    tracker.add_labels(*self.gaps[each.name], self.leaks.label(OVERRUN))
            for offset, source in each.pointers:
                labels = 0 if isinstance(source, int) else self._value_labels.get(source.name, 0)
                tracker.label(self.addresses[each.name] + offset, 4, labels)

    def _label_register(self, register: Register) -> None:
        labels = self.leaks.label(register.name) if register.reads == "random" else 0
        self.tracker.label(register.address, 4, labels)

    def lasting_labels(self) -> int:
        """Those that a buffer keeps after setup, unless the target says that it is public."""
        secrets = {OVERRUN, *(each.name for each in self.arguments.values() if each.role == "secret")}
        declared = sum(map(self.leaks.label, secrets.intersection(self.leaks.names(-1))))
        return declared | self.declassifier.marks.labels

    def _release(self, argument: Argument) -> list[MadePublic]:
        """Leaves an argument the labels that outlast setup, and says what else it had."""
        name, lasting = argument.name, 0 if argument.is_declared_public else self.lasting_labels()
        is_labelled_anew = argument.role in ("secret", "random")
        if argument.is_integer:
            lost = self._value_labels.get(name, 0)
            kept = self._value_labels[name] = lost & lasting
            count = 0 if kept or not lost or is_labelled_anew else argument.size
        elif not self.function.setup:
            return []
        else:
            count = lost = 0
            for start, end in self.secret_spans(argument) if is_labelled_anew else ():
                self.tracker.keep_labels(start, end - start, lasting)
            for start, end in self._other_spans(argument, is_labelled_anew):
                more, labels = self.tracker.keep_labels(
                    start, end - start, 0 if is_labelled_anew else lasting
                )
                count, lost = count + more, lost | labels
        if not count:
            return []
        why = "it is outside `ranges`" if is_labelled_anew else "no declared secret went into it"
        why = "its role is public" if argument.is_declared_public else why
        return [MadePublic(name, count, self.leaks.names(lost), why)]

    def _other_spans(self, argument: Argument, is_labelled_anew: bool) -> list[tuple[int, int]]:
        """Of a buffer, all that its role does not make secret."""
        start = self.addresses[argument.name]
        spans, last = [], start + argument.stored_size
        for first, end in sorted(self.secret_spans(argument)) if is_labelled_anew else ():
            spans.append((start, first))
            start = max(start, end)
        return [(first, end) for first, end in [*spans, (start, last)] if first < end]

    def _on_leak(self, pc: int, leak: str, labels: int) -> None:
        if labels and self.tracker.native.measuring:
            leak = "register" if leak == "command" and self._environment.registers else leak
            self.leaks.add(pc, leak, labels, tuple(self.tracker.calls()))

    def _read(self, spans: Sequence[tuple[int, int]]) -> int:
        labels = 0
        for address, count in spans:
            labels |= self.tracker.labels(address, count)
        self.tracker.native.labels_read |= labels
        return labels

    def _check_descriptors(self, job: Job) -> None:
        self._on_leak(self.machine.register(PC), "descriptor", self._read(job.descriptors))

    def _label_reply(self, job: Job) -> None:
        labels = self.leaks.label(TRNG) if job.draws_entropy else 0
        labels |= self._read([*job.inputs, *job.descriptors])
        for address, count in job.outputs:
            if self.machine.memory.region(address, count):
                (self.tracker.add_labels if job.has_failed else self.tracker.label)(address, count, labels)

    def _run_stub(self, stub: Stub, act: Callable[[], None]) -> None:
        tracker, fill = self.tracker, stub.fill
        request = self.machine.stubs.request(fill) if fill else None
        act()
        drawn = self.leaks.label(stub.symbol) if stub.action == "random" else 0
        memory = self.machine.memory
        is_local = not request or (request[1] and memory.stack.start <= request[0] < memory.initial_sp)
        if drawn and (is_local or stub.is_guessed) and tracker.native.measuring:
            self.local_draws[stub] = None
        if fill and request:
            for register in fill.registers:
                self._on_leak(stub.address, "request", tracker.register_labels(register))
            tracker.label(*request, drawn)
        for register in stub.result:
            tracker.label_register(register, 0 if fill else drawn)
