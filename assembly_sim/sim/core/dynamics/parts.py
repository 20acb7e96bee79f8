"""Parts: their launch, their place in a buffer, their joining and their leaving."""

from assembly_sim.model.parameters import NEVER, NONE, LineArrays
from assembly_sim.sim.core.dynamics.control_variates import mix_control
from assembly_sim.sim.core.dynamics.draws import exponential, positive_quanta, uniform
from assembly_sim.sim.core.dynamics.state import Floor, State, Stream, touch
from assembly_sim.sim.core.dynamics.trace import trace_event

GOOD, SPOILED, LOST = 1, 0, -1
"""The fates of a part that leaves the line. A lost part was in a machine that went down."""


def change_campaign(line: LineArrays, floor: Floor) -> None:
    """Redraw the mix, and the time until it is next redrawn."""
    less_old_yield = mix_control(line, floor) - line.mix_yields[floor.mix]
    floor.mix = 1 + int(uniform(floor.campaign_stream) * (len(line.mixes) - 1))
    floor.mix_control = less_old_yield + line.mix_yields[floor.mix]
    floor.mix_since = floor.now
    floor.campaign_due = floor.now + campaign_length(line, floor)


def campaign_length(line: LineArrays, floor: Floor) -> float:
    """Draw the length of a campaign, which is NEVER on a line without campaigns."""
    if not line.parameters.campaign_length:
        return NEVER
    return positive_quanta(line.parameters.campaign_length * exponential(floor.campaign_stream))


def draw_model(line: LineArrays, floor: Floor, stream: Stream) -> int:
    """Draw a model from the present mix. A line with one model uses no random number."""
    last = len(line.models) - 1
    if last:
        left = uniform(stream)
        for model in range(last):
            left -= line.mixes[floor.mix][model]
            if left < 0:
                return model
    return last


def count_parts(floor: Floor, change: int) -> None:
    """Bring the integral of the parts in process up to now, and add `change` to their count."""
    floor.ledger.part_time += floor.in_process * (floor.now - floor.counted)
    floor.counted = floor.now
    floor.in_process += change


def next_model(line: LineArrays, floor: Floor) -> int:
    """Return the model of the main line's next part, drawing anew at the start of each batch."""
    if not floor.batch_left:
        floor.batch_model = draw_model(line, floor, floor.model_stream)
        floor.batch_left = line.parameters.batch
    floor.batch_left -= 1
    return floor.batch_model


def launch(line: LineArrays, state: State, s: int) -> int:
    """Start a part that has had no task on the branch of station s, count it, and return it.

    A feeder's part suits any model. It is given one only to choose whose plan it follows.
    """
    floor = state.floor
    p = floor.unused_part
    if p == NONE:
        p = floor.parts_used
        floor.parts_used += 1
    else:
        floor.unused_part = state.parts[p].behind
    part, done = state.parts[p], state.done[p]
    part.launched = floor.now
    part.work_had = 0.0
    part.spoiled = False
    part.loss = 0.0
    part.sorted_out = 0.0
    for word in range(len(done)):
        done[word] = 0
    if line.stations[s].branch:
        part.model = draw_model(line, floor, floor.feeder_stream)
        floor.ledger.fed += 1
    else:
        part.model = next_model(line, floor)
        floor.ledger.launched += 1
        count_parts(floor, 1)
    return p


def free_part_record(state: State, p: int) -> None:
    """Put the record of part p on the list of unused ones."""
    state.parts[p].behind = state.floor.unused_part
    state.floor.unused_part = p


def join_parts(state: State, s: int, p: int, fed: int) -> None:
    """Build the feeder's part `fed` into part p, which takes on its work and its defects.

    The record of `fed` is freed.
    """
    part, fed_part = state.parts[p], state.parts[fed]
    trace_event(state.floor, "join", s, fed, p)
    part.spoiled |= fed_part.spoiled
    part.loss += (1 - part.loss) * fed_part.loss
    part.work_had += fed_part.work_had
    state.floor.ledger.joined += 1
    free_part_record(state, fed)


def remove_part(line: LineArrays, state: State, s: int, p: int, fate: int) -> None:
    """Take part p off the line at station s, and book its `fate`: GOOD, SPOILED or LOST."""
    floor, part = state.floor, state.parts[p]
    trace_event(floor, "leave", s, p, fate)
    floor.work_in_process -= part.work_had
    if not line.stations[s].branch:
        floor.ledger.lead_time += floor.now - part.launched
        floor.ledger.spoiled += fate == SPOILED
        if floor.in_process == line.parameters.pallets:
            touch(floor, 0)  # the pallet that comes free may let a part be launched
        count_parts(floor, -1)
    free_part_record(state, p)


def deliver_part(line: LineArrays, state: State, s: int, p: int) -> None:
    """Let part p leave at the line's exit, and book its revenue unless it is spoiled."""
    part, ledger = state.parts[p], state.floor.ledger
    if not part.spoiled:
        ledger.good += 1
        ledger.revenue += line.models[part.model].value * (1 - part.loss) * (1 - part.sorted_out)
    remove_part(line, state, s, p, SPOILED if part.spoiled else GOOD)


def has_room(line: LineArrays, state: State, b: int) -> bool:
    """Return whether a part can go into buffer b. The last is the exit, and always has room."""
    return state.buffers[b].parts < line.buffers[b].places or b == len(state.buffers) - 1


def work_behind(line: LineArrays, state: State, b: int, p: int) -> float:
    """Return the work that part p lacks in buffer b, against the home plan."""
    part = state.parts[p]
    return line.work_by[part.model][b] - part.work_had


def send_on(line: LineArrays, state: State, b: int, p: int) -> None:
    """Put part p in buffer b, or deliver it if that is the line's exit."""
    buffer = state.buffers[b]
    if b == len(state.buffers) - 1:
        deliver_part(line, state, b, p)
        return
    if buffer.parts:
        state.parts[buffer.tail].behind = p
    else:
        buffer.head = p
    buffer.tail = p
    buffer.parts += 1
    buffer.backlog += work_behind(line, state, b, p)
    trace_event(state.floor, "buffer", b, buffer.parts, 0)


def dequeue(line: LineArrays, state: State, b: int) -> int:
    """Take and return the part at the head of buffer b."""
    buffer = state.buffers[b]
    p = buffer.head
    buffer.head = state.parts[p].behind
    buffer.parts -= 1
    buffer.backlog -= work_behind(line, state, b, p)
    trace_event(state.floor, "buffer", b, buffer.parts, 0)
    return p
