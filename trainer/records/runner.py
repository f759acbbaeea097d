"""The runner for `--records`. Its steps play recorded moves at first, and later those of self-play."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, cast, final

import jax
import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from zero.runtime.devices import SHARED, SPLIT
from zero.storage.manifest import Cost, Size
from zero.trainer.algorithms.alphazero import AlphaZero
from zero.trainer.records.collection import Collection, GameStream, Reading, problem_lines
from zero.trainer.records.replay import Slots, replay_move
from zero.trainer.runner import StepReport, memory
from zero.trainer.runner.compiled import BY_SLOT, CompiledLearner, as_floats
from zero.trainer.runner.local import OneLearnerRunner
from zero.trainer.runner.summary import checked_play

STATE_FILE = "records.json"  # in a resume state, until self-play begins
_FIRST_TEST, _TEST_GROWTH = 100, 1.3  # the step of the first test, and the factor from each to the next
_FIRST_EARLY_TEST = 2000  # within the first pass, a test decides nothing, and is worth its time only in a long run
_UNTESTED_PASSES = 4  # if the games are too few to hold one out


class _State(Struct):
    slots: Slots
    reading: Reading = msgspec.field(default_factory=Reading)
    next_test: int = _FIRST_TEST
    least_loss: float | None = None  # of the tests after the first pass


class _Accuracy(NamedTuple):
    loss: float
    moves: float  # the share of recorded moves that are the policy's likeliest
    winners: float | None  # the share of positions of decided games whose value favours the winner


@final
class RecordsRunner(OneLearnerRunner):
    def __init__(
        self, compiled: CompiledLearner, collection: Collection, share: float, note: Callable[[str], None]
    ) -> None:
        super().__init__(compiled)
        self._collection, self._share, self._note = collection, share, note
        self._read_from(_State(Slots.empty(compiled.settings.parallel_games)))
        self._is_over = self._has_told_of_reading = False

    def prepare(self, rating: bool) -> memory.Memory:
        with ThreadPoolExecutor(1) as thread:  # beside the other two programs
            replaying = thread.submit(self._lowered().compile)
            found = memory.checked(self.compiled, rating)
            self._replaying = replaying.result()
        return found

    def grow(self, size: Size, rating: bool) -> None:
        super().grow(size, rating)
        vars(self).pop("_replaying", None)

    def add_own_cost(self, cost: Cost) -> Cost:
        return replace(cost, recorded_games=max(cost.recorded_games, self._own.reading.learned))

    def step(self, step: int, progress: float) -> StepReport:
        measures, is_due = [], step >= max(self._own.next_test, 0 if self._own.reading.passes else _FIRST_EARLY_TEST)
        if not self._is_over and step and (is_due or progress >= self._share < 1):
            measures.append(self._test_and_decide(step, progress))
        if self._is_over:
            self._state, report = self.compiled.step(self._state, step, progress)
            return report._replace(measures=measures)

        state, slots, counters = self._state, self._own.slots, self.compiled.counters(step, progress)
        slots.fill(self._games)
        games, moves, predictions, summary = self._replaying(state.network, state.games, slots.next_moves(), counters)
        state = self.compiled.store(state._replace(games=games), [moves], counters)
        self._state, losses = self.compiled.update(state, step, progress)
        played, reading = checked_play(self.compiled.game, summary), self._own.reading
        for slot in np.flatnonzero(~np.asarray(predictions.is_legal)):
            if (game := slots.games[slot]) and game.where:
                problem = f"{game.where}: move {slots.plies[slot] + 1} is illegal, so the game ends before it."
                self._stream.count_problem(reading.partly_used, problem)
        slots.advance(played.done[0])
        slots.fill(self._games)  # for the next step, while the devices update
        measures.append({"record_passes": reading.passes + self._stream.share_read})
        return StepReport([played], as_floats(losses), measures)

    def conclude(self) -> None:
        if not self._is_over:
            self._report(self._test())

    def restore(self, folder: Path) -> None:
        super().restore(folder)
        self._read_from(msgspec.json.decode((folder / STATE_FILE).read_bytes(), type=_State))

    def save(self, folder: Path) -> None:
        super().save(folder)
        if not self._is_over:
            (folder / STATE_FILE).write_bytes(msgspec.json.encode(self._own))

    def close(self) -> None:
        self._games.close()

    def _read_from(self, own: _State) -> None:
        self._own = own
        self._stream = GameStream(self.compiled.game.game, self._collection, int(self.compiled.seed), own.reading)
        self._games = self._stream.games()

    @cached_property
    def _replaying(self) -> Any:
        return self._lowered().compile()

    def _lowered(self) -> Any:
        compiled, state = self.compiled, self.compiled.template()
        function = partial(replay_move, cast(AlphaZero, compiled.learner))
        program = compiled.devices.compile(function, (SHARED, SPLIT, SPLIT, SHARED), (SPLIT, BY_SLOT, SPLIT, SHARED))
        return program.lower(state.network, state.games, self._own.slots.next_moves(), compiled.counters(0, 0))

    def _test_and_decide(self, step: int, progress: float) -> dict[str, float]:
        """Self-play begins when the records' share of the budget is spent, or when they are learned by heart."""
        own, accuracy = self._own, self._test()
        own.next_test, is_exhausted = int(step * _TEST_GROWTH), own.reading.passes >= _UNTESTED_PASSES
        if accuracy and own.reading.passes:
            is_exhausted = own.least_loss is not None and accuracy.loss >= own.least_loss
            own.least_loss = min(accuracy.loss, own.least_loss or accuracy.loss)
        if self._share < 1 and (is_exhausted or progress >= self._share):
            self._report(accuracy)
            why = "have no more to teach" if is_exhausted else f"have had their {self._share:.0%} of the budget"
            self._note(f"The records {why}. Going on by self-play.")
            self._is_over = True
        elif own.least_loss is not None and own.reading.passes > 1:
            self._tell_of_reading()
        measures = accuracy and {"held_out_accuracy": accuracy.moves, "held_out_winner_accuracy": accuracy.winners}
        return {name: value for name, value in (measures or {}).items() if value is not None}

    def _test(self) -> _Accuracy | None:
        """Of the network that checkpoints hold, on the games that are held out."""
        network, games, counters = self.learner.agent(self._state), self._state.games, self.compiled.counters(0, 0)
        slots, waiting, rows = Slots.empty(len(games.seat)), iter(self._own.reading.test_games), []
        slots.fill(waiting)
        while any(slots.games):
            games, _, predictions, summary = self._replaying(network, games, recorded := slots.next_moves(), counters)
            is_legal, *found = jax.device_get(predictions)
            rows.append(np.stack([*found, recorded.score])[:, is_legal & recorded.is_chosen])
            slots.advance(checked_play(self.compiled.game, summary).done[0])
            slots.fill(waiting)
        if not sum(each.size for each in rows):
            return None
        is_likeliest, log_chance, first_value, score = np.hstack(rows)
        is_right = ((first_value > 0) == (score == 1))[np.isin(score, (0, 1))]
        winners = float(is_right.mean()) if len(is_right) else None
        return _Accuracy(-float(log_chance.mean()), float(is_likeliest.mean()), winners)

    def _report(self, accuracy: _Accuracy | None) -> None:
        self._tell_of_reading()
        if accuracy is None:
            self._note("The games were too few to hold any out, so its accuracy is not known.")
            return
        winners = "" if accuracy.winners is None else f", and favours the winner in {accuracy.winners:.0%} of positions"
        count = len(self._own.reading.test_games)
        self._note(f"In {count:,} held-out games, the network predicts {accuracy.moves:.0%} of the moves{winners}.")

    def _tell_of_reading(self) -> None:
        if not self._has_told_of_reading:
            reading, self._has_told_of_reading = self._own.reading, True
            part = (
                "The records have" if reading.passes else f"The first {self._stream.share_read:.0%} of the records has"
            )
            lines = [f"{part} {reading.learned:,} games to learn from, and {reading.held_out:,} that are held out."]
            lines += problem_lines("Skipped", reading.skipped) + problem_lines("Used only part of", reading.partly_used)
            self._note("\n".join(lines))
