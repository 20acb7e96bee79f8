"""Parts: their launch, their place in a buffer, their joining and their leaving."""

from assembly_sim.model.parameters import NEVER, NONE, LineArrays
from assembly_sim.sim.core.dynamics.control_variates import mix_control
from assembly_sim.sim.core.dynamics.draws import exponential, lasting, uniform
from assembly_sim.sim.core.dynamics.state import Floor, State, Stream, touch
from assembly_sim.sim.core.dynamics.trace import note

GOOD, SPOILED, LOST = 1, 0, -1


def change_campaign(line: LineArrays, floor: Floor) -> None:
    """Redraw the mix, and the time until it is next redrawn."""
    controls = mix_control(line, floor) - line.mix_yields[floor.mix]
    floor.mix = 1 + int(uniform(floor.campaign_stream) * (len(line.mixes) - 1))
    floor.mix_control, floor.mix_since = controls + line.mix_yields[floor.mix], floor.now
    floor.campaign_due = floor.now + campaign_length(line, floor)


def campaign_length(line: LineArrays, floor: Floor) -> float:
    if not line.parameters.campaign_length:
        return NEVER
    return lasting(line.parameters.campaign_length * exponential(floor.campaign_stream))


def draw_model(line: LineArrays, floor: Floor, stream: Stream) -> int:
    last = len(line.models) - 1
    if last:
        left = uniform(stream)
        for model in range(last):
            left -= line.mixes[floor.mix][model]
            if left < 0:
                return model
    return last


def count_parts(floor: Floor, change: int) -> None:
    floor.ledger.part_time += floor.in_process * (floor.now - floor.counted)
    floor.counted = floor.now
    floor.in_process += change


def next_model(line: LineArrays, floor: Floor) -> int:
    """Of the next part on the main line."""
    if not floor.batch_left:
        floor.batch_model = draw_model(line, floor, floor.model_stream)
        floor.batch_left = line.parameters.batch
    floor.batch_left -= 1
    return floor.batch_model


def launch(line: LineArrays, state: State, s: int) -> int:
    """A new part on the branch of station s, which has had no task.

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
    part.spoiled, part.loss, part.sorted_out = False, 0.0, 0.0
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


def forget(state: State, p: int) -> None:
    """Free a part's record."""
    state.parts[p].behind = state.floor.unused_part
    state.floor.unused_part = p


def join(state: State, s: int, p: int, fed: int) -> None:
    """Build a feeder's part into part p."""
    part, other = state.parts[p], state.parts[fed]
    note(state.floor, "join", s, fed, p)
    part.spoiled |= other.spoiled
    part.loss += (1 - part.loss) * other.loss
    part.work_had += other.work_had
    state.floor.ledger.joined += 1
    forget(state, fed)


def remove(line: LineArrays, state: State, s: int, p: int, fate: int) -> None:
    floor, part = state.floor, state.parts[p]
    note(floor, "leave", s, p, fate)
    floor.work_in_process -= part.work_had
    if not line.stations[s].branch:
        floor.ledger.lead_time += floor.now - part.launched
        floor.ledger.spoiled += fate == SPOILED
        if floor.in_process == line.parameters.pallets:
            touch(floor, 0)
        count_parts(floor, -1)
    forget(state, p)


def deliver(line: LineArrays, state: State, s: int, p: int) -> None:
    part, ledger = state.parts[p], state.floor.ledger
    if not part.spoiled:
        ledger.good += 1
        ledger.revenue += line.models[part.model].value * (1 - part.loss) * (1 - part.sorted_out)
    remove(line, state, s, p, SPOILED if part.spoiled else GOOD)


def has_room(line: LineArrays, state: State, b: int) -> bool:
    """Whether a part can go into buffer b. The last is the line's exit, and always has room."""
    return state.buffers[b].parts < line.buffers[b].places or b == len(state.buffers) - 1


def work_behind(line: LineArrays, state: State, b: int, p: int) -> float:
    part = state.parts[p]
    return line.work_by[part.model][b] - part.work_had


def send_on(line: LineArrays, state: State, b: int, p: int) -> None:
    """Put a part in buffer b, or off the end of the line."""
    buffer = state.buffers[b]
    if b == len(state.buffers) - 1:
        deliver(line, state, b, p)
        return
    if buffer.parts:
        state.parts[buffer.tail].behind = p
    else:
        buffer.head = p
    buffer.tail = p
    buffer.parts += 1
    buffer.backlog += work_behind(line, state, b, p)
    note(state.floor, "buffer", b, buffer.parts, 0)


def dequeue(line: LineArrays, state: State, b: int) -> int:
    buffer = state.buffers[b]
    p = buffer.head
    buffer.head = state.parts[p].behind
    buffer.parts -= 1
    buffer.backlog -= work_behind(line, state, b, p)
    note(state.floor, "buffer", b, buffer.parts, 0)
    return p
