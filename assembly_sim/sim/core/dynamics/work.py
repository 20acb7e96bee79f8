"""Operations, set-ups, rework and changeovers: how they start, end, and are interrupted."""

from assembly_sim.model.activities import CHANGEOVER, REWORK, SETUP, STOPPED, WORKING
from assembly_sim.model.parameters import NEVER, NONE, WORD, LineArrays
from assembly_sim.model.routes import time_at
from assembly_sim.sim.core.dynamics.activity import become_idle, schedule_wear, set_activity, settle
from assembly_sim.sim.core.dynamics.draws import draw, positive_quanta, uniform, whole_quanta
from assembly_sim.sim.core.dynamics.parts import LOST, SPOILED, has_room, remove_part, send_on
from assembly_sim.sim.core.dynamics.sharing import book_lot_moves, must_ask, set_switch
from assembly_sim.sim.core.dynamics.state import MachineState, State, open_time, touch
from assembly_sim.sim.core.dynamics.trace import trace_event
from assembly_sim.sim.core.dynamics.wear import set_alarms, wear_effects


def lowest_bit(bits: int) -> int:
    """Return the place of the lowest set bit. Compiled code replaces this with an instruction."""
    return (bits & -bits).bit_length() - 1


def claim_missing_tasks(
    line: LineArrays, state: State, s: int, p: int, first: int
) -> tuple[float, float]:
    """Mark as done all that part p lacks up to station s, and return its time here and at home.

    Tasks are bits in words. `claim_tasks` has marked the words before `first` already, but their
    tasks' times are counted here.
    """
    model = state.parts[p].model
    done, through = state.done[p], state.before[model][s + 1]
    time = ideal = 0.0
    before = state.before[model][line.stations[s].previous + 1]
    for word in range(len(done)):
        lacking = through[word] & ~(before[word] if word < first else done[word])
        done[word] |= lacking
        while lacking:
            task = line.tasks[model][word * WORD + lowest_bit(lacking)]
            time += time_at(task, s)
            ideal += task.time
            lacking &= lacking - 1
    return time, ideal


def claim_tasks(line: LineArrays, state: State, s: int, p: int) -> tuple[float, float]:
    """Mark part p's tasks at station s as done, and return their time here and at home."""
    model = state.parts[p].model
    done, through = state.done[p], state.before[model][s + 1]
    before = state.before[model][line.stations[s].previous + 1]
    time, ideal = state.loads[model][s], state.ideal_loads[model][s]
    for word in range(len(done)):
        if done[word] != before[word]:
            return claim_missing_tasks(line, state, s, p, word)
        done[word] = through[word]
    return time, ideal


def load_part(line: LineArrays, state: State, s: int, m: int, p: int) -> None:
    """Take part p into machine m, and start its set-up or else its operation."""
    state.machines[m].part = p
    if line.stations[s].setups == NONE or not start_setup(line, state, s, m):
        ask_or_start(line, state, s, m)


def ask_or_start(line: LineArrays, state: State, s: int, m: int) -> None:
    """Start the operation on machine m, unless it must first ask about a shared task."""
    machine = state.machines[m]
    if must_ask(line, state, s, machine.part):
        machine.stage = SETUP  # with no time left, so that the operation is still to come
        state.floor.asker = m
    else:
        start_operation(line, state, s, m)


def start_as_answered(line: LineArrays, state: State, passes: bool) -> None:
    """Let the machine that asks start its part, without its shared task if it `passes`.

    If the machine takes the task back and so owes a changeover, that comes first.
    """
    m = state.floor.asker
    s = line.machines[m].station
    set_switch(line, state, passes)
    state.floor.asker = NONE
    if state.machines[m].changeover_owed:
        start_changeover(state, m)
    else:
        start_operation(line, state, s, m)
    touch(state.floor, s)


def start_setup(line: LineArrays, state: State, s: int, m: int) -> bool:
    """Start to set machine m up for its part, if that takes any time, and return whether so.

    A set-up runs on in open time whatever else happens to the machine, so a job can run beside it,
    and a long one calls for a decision if a crew is free. A machine with work on the part takes on
    its model even if that takes no time.
    """
    machine, floor = state.machines[m], state.floor
    old_model, model = machine.model, state.parts[machine.part].model
    if not state.loads[model][s]:
        return False
    machine.model = model
    time = 0.0 if old_model == NONE else line.setups[line.stations[s].setups][old_model][model]
    if not time:
        return False
    machine.stage = SETUP
    machine.setup_end = open_time(floor) + time
    machine.ledger.setups += 1
    machine.work_due = floor.now + time
    set_activity(state, m, SETUP)
    floor.at_decision |= floor.free_crews > 0 and time >= line.machines[m].long_setup
    return True


def setup_left(state: State, m: int) -> float:
    """Return the open time until machine m is set up for its part, or 0."""
    machine = state.machines[m]
    if machine.stage != SETUP or machine.part == NONE:
        return 0.0
    return max(0.0, machine.setup_end - open_time(state.floor))


def resume_part(line: LineArrays, state: State, s: int, m: int) -> None:
    """Resume the set-up, operation or rework of the unfinished part in the idle machine m."""
    machine = state.machines[m]
    if machine.stage != SETUP:
        resume_work(state, m)
    elif setup_left(state, m):
        machine.work_due = state.floor.now + setup_left(state, m)
        set_activity(state, m, SETUP)
    else:
        ask_or_start(line, state, s, m)


def start_operation(line: LineArrays, state: State, s: int, m: int) -> None:
    """Start work on the part in machine m. A part that needs nothing here is finished at once.

    The part's tasks here are marked as done, and the time and any spoiling are drawn.
    """
    parameters, machine = line.machines[m], state.machines[m]
    p = machine.part
    machine.stage = WORKING
    time, machine.ideal_time = claim_tasks(line, state, s, p)
    trace_event(state.floor, "operation", m, p, state.parts[p].model)
    if time == 0:
        if not (line.stations[s].reworks and start_rework(line, state, s, m)):
            if machine.part != NONE:
                mark_finished(state, s, m)
            become_idle(state, s, m)
        return
    if parameters.drifts or not machine.slowness:
        machine.slowness, machine.spoil_chance = wear_effects(line, state, m)
    if parameters.spoils and line.parameters.lot > 1:
        state.parts[p].loss += (1 - state.parts[p].loss) * machine.spoil_chance
    elif parameters.spoils:
        machine.spoiling = uniform(machine.scrap_stream) < machine.spoil_chance
    if line.parameters.lot > 1:
        book_lot_moves(state.stations[s], machine.ledger.operations)
    time *= machine.slowness * state.stations[s].card.pace
    machine.work_time = positive_quanta(
        time * draw(line.stations[s].task_time, machine.time_stream)
    )
    machine.work_left = machine.work_time
    resume_work(state, m)


def resume_work(state: State, m: int) -> None:
    """Start or resume the operation or rework of machine m, for the time in `work_left`."""
    machine = state.machines[m]
    machine.work_due = state.floor.now + machine.work_left
    set_activity(state, m, machine.stage)


def start_rework(line: LineArrays, state: State, s: int, m: int) -> bool:
    """Test the part in machine m, and return whether it is held for a rework that takes time.

    A spoiled part's rework is booked. One that takes no time ends at once, and may scrap the part.
    """
    station, machine = line.stations[s], state.machines[m]
    part, lot = state.parts[machine.part], line.parameters.lot
    spoiled_parts = lot * (1 - part.sorted_out) * (1.0 if part.spoiled else part.loss)
    if not spoiled_parts:
        return False
    machine.ledger.reworked += 1
    machine.ledger.rework_cost += spoiled_parts * station.rework_cost
    time_each = (
        station.rework_time.mean if lot > 1 else draw(station.rework_time, machine.rework_stream)
    )
    machine.work_left = machine.work_time = whole_quanta(spoiled_parts * time_each)
    if not machine.work_left:
        end_rework(line, state, s, m)
        return False
    machine.stage = REWORK
    resume_work(state, m)
    return True


def end_rework(line: LineArrays, state: State, s: int, m: int) -> None:
    """Mend the part, or take it off the line. A lot loses the share that is not mended."""
    machine, success = state.machines[m], line.stations[s].rework_success
    part = state.parts[machine.part]
    if line.parameters.lot > 1:
        spoiled = 1.0 if part.spoiled else part.loss
        part.sorted_out += (1 - part.sorted_out) * spoiled * (1 - success)
    elif uniform(machine.rework_stream) > success:
        machine.ledger.rejected += 1
        remove_part(line, state, s, unload(state, s, m), SPOILED)
    part.spoiled = False
    part.loss = 0.0


def start_changeover(state: State, m: int) -> None:
    """Start machine m on all the changeover time that it owes for the tasks it has gained."""
    machine = state.machines[m]
    machine.work_due = state.floor.now + machine.changeover_owed
    machine.changeover_owed = 0.0
    set_activity(state, m, CHANGEOVER)


def mark_finished(state: State, s: int, m: int) -> None:
    """Record that machine m of station s holds a finished part."""
    state.machines[m].finished = True
    state.stations[s].finished += 1


def unload(state: State, s: int, m: int) -> int:
    """Take the part out of machine m, and return it."""
    machine = state.machines[m]
    state.stations[s].finished -= machine.finished
    p = machine.part
    machine.part = NONE
    machine.finished = False
    return p


def finish_work(line: LineArrays, state: State, m: int) -> None:
    """End what the machine is doing. A finished part goes on if its buffer has room.

    An operation is booked, may spoil the part, and may lead on to a rework. It calls for a decision
    if a job of the practice falls due by the count of parts.
    """
    machine, s = state.machines[m], line.machines[m].station
    machine.work_due = NEVER
    activity = machine.activity
    if activity == WORKING:
        part, ledger = state.parts[machine.part], machine.ledger
        ledger.operations += 1
        ledger.ideal_time += machine.ideal_time
        part.work_had += machine.ideal_time
        state.floor.work_in_process += machine.ideal_time
        if machine.spoiling:
            part.spoiled = True
            ledger.spoiled += 1
        if ledger.operations == machine.remind_count:
            state.floor.at_decision = True
            set_alarms(line, state, m)
        if line.stations[s].reworks and start_rework(line, state, s, m):
            return
    elif activity == REWORK:
        end_rework(line, state, s, m)
    if is_work_on_part(activity) and machine.part != NONE:
        if has_room(line, state, s):
            send_on(line, state, s, unload(state, s, m))
        else:
            mark_finished(state, s, m)
    become_idle(state, s, m)
    if activity == STOPPED:
        start_open_clock(line, state, m)


def is_work_on_part(activity: int) -> bool:
    """Return whether the activity is an operation or a rework, which finishes a part."""
    return (activity == WORKING) | (activity == REWORK)


def start_open_clock(line: LineArrays, state: State, m: int) -> None:
    """Schedule the short stops that can come while machine m is idle, after a stop or a closure."""
    if line.machines[m].stops_while_idle:
        set_alarms(line, state, m)
        schedule_wear(state.machines[m], state.floor.now)


def interrupt(machine: MachineState, now: float) -> None:
    """Break off an operation, rework, changeover or short stop, and keep the time it has left."""
    if is_work_on_part(machine.activity):
        machine.work_left = machine.work_due - now
    elif machine.activity == CHANGEOVER:
        machine.changeover_owed += machine.work_due - now
    elif machine.activity == STOPPED:
        machine.stop_left = machine.work_due - now
    machine.work_due = NEVER


def go_down(line: LineArrays, state: State, m: int) -> None:
    """Interrupt what a machine is doing, for a failure or a job. A short stop ends.

    On a line that scraps interrupted parts, the part inside is lost, unless it awaits a set-up.
    """
    machine, s = state.machines[m], line.machines[m].station
    interrupt(machine, state.floor.now)
    machine.stop_left = 0.0
    if line.parameters.scrap_interrupted and machine.part != NONE and machine.stage != SETUP:
        machine.ledger.lost += 1
        remove_part(line, state, s, unload(state, s, m), LOST)


def time_worked(machine: MachineState, now: float) -> float:
    """Return how long the machine has spent on the unfinished part inside."""
    if machine.part == NONE or machine.finished or machine.stage == SETUP:
        return 0.0
    left = machine.work_due - now if is_work_on_part(machine.activity) else machine.work_left
    return machine.work_time - left


def delay(line: LineArrays, state: State, m: int, time: float) -> bool:
    """Move the end of a machine's operation, changeover, stop or job by `time`, but not before now.

    Return whether one was under way.
    """
    machine, now = state.machines[m], state.floor.now
    touch(state.floor, line.machines[m].station)
    if machine.job_due < NEVER:
        machine.job_due = max(now, machine.job_due + time)
    elif machine.work_due < NEVER:
        time = max(now - machine.work_due, time)
        machine.work_due += time
        if is_work_on_part(machine.activity):
            machine.work_time += time
        elif machine.activity == SETUP:
            machine.setup_end += time
        settle(machine, now)
        schedule_wear(machine, now)
    return min(machine.job_due, machine.work_due) < NEVER
