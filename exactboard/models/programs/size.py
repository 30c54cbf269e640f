"""Refusing a program that has too many states, with the variables that are the cause."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NoReturn

from exactboard.errors import LimitError
from exactboard.limits import in_force
from exactboard.models.programs.endings import Ending
from exactboard.models.programs.labels import Labels
from exactboard.models.programs.machine import Machine, place_of
from exactboard.models.programs.running.cards import SMALLER_PACK
from exactboard.models.programs.running.freezing import Key

# The work that each state of the limit allows. A plain run costs 12, and more with larger values.
_WORK_FOR_A_STATE = 120
# A pack with so many unlike cards has a state for nearly every hand, and each is slow to find. It
# may use only this share of the limit.
_LARGE_PACK, _SHARE_OF_A_LARGE_PACK = 24, 50
# The refusal's figures come from about so many states.
_SAMPLE = 5000
_ADVICE = (
    "Keep only what the rest of one game depends on, such as the lead in place of two scores, and "
    "bound any variable that can grow for ever. "
    "Questions about the first steps, and outcomes under approximate, may need no bound"
)


# A value that doubles soon makes every state slow. The first so many are looked at for a number of
# so many bits, and then a few in every so many.
_FIRST_SAMPLED, _MOST_BITS = 64, 4000


def _has_long_number(key: object) -> bool:
    if type(key) is int:
        return key.bit_length() > _MOST_BITS
    if type(key) is Ending:
        return _has_long_number(key.value)
    return type(key) is tuple and any(map(_has_long_number, key))


class SizeGuard:
    """Watches the list of a search's states, and the work of its runs."""

    def __init__(self, machine: Machine, keys: Sequence[Key]) -> None:
        self.machine, self.keys, self._work_before = machine, keys, machine.work
        self._in_large_packs = 0

    @property
    def work(self) -> int:
        """The work of this search so far, in units that each take about a microsecond."""
        return self.machine.work - self._work_before

    @property
    def _most(self) -> int:
        limits = in_force()
        return min(limits.program_states, limits.states)

    def add_state(self) -> None:
        """Count the state that has just been frozen."""
        if len(self.keys) > self._most:
            self._refuse("has too many states")
        is_sampled = len(self.keys) < _FIRST_SAMPLED or not len(self.keys) % _FIRST_SAMPLED
        if is_sampled and any(map(_has_long_number, self.keys[-4:])):
            place = self.machine.place
            raise LimitError(f"{place}: The program's numbers grow without bound. {_ADVICE}.")
        pack = self.machine.freezer.pack
        if pack and len(pack) > _LARGE_PACK and len(set(pack)) > _LARGE_PACK:
            self._in_large_packs += 1
            if self._in_large_packs * _SHARE_OF_A_LARGE_PACK > self._most:
                cause = f"{pack[1]}: Dealing from this pack makes too many states. {SMALLER_PACK}"
                raise in_force().refusal("program_states", cause)

    def check_work(self) -> None:
        """Refuse states that are too large, or that have too many ways from each."""
        if self.work > _WORK_FOR_A_STATE * in_force().program_states:
            self._refuse(f"has too many ways between its {len(self.keys):,} states so far")

    def _refuse(self, cause: str) -> NoReturn:
        stride = len(self.keys) // _SAMPLE + 1
        sample = [key for key in self.keys[::stride] if type(key) is not Ending]
        varying = list(Labels(self.machine, sample).varying.items())[:3]
        named = ", ".join(name for name, _ in varying)
        places = Counter(map(place_of, sample)).most_common(1)
        place = places[0][0] if places else self.machine.place
        blame = f" The variables with the most values: {named}." if named else ""
        if named.startswith("the loop"):
            blame += (
                " A loop's cap is part of the state, so write while True in place of a large one."
            )
        limits = in_force()
        name = "program_states" if limits.program_states <= limits.states else "states"
        raise limits.refusal(name, f"{place}: The program {cause}.{blame} {_ADVICE}")
