"""An agent with no simulator, as its user calls it."""

import json
import os
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import cloudpickle

from eesim.agent.agent import Question
from eesim.calls import Runs
from eesim.concepts.setpoints import Action
from eesim.errors import InputError
from eesim.live.keeping import Keeper
from eesim.live.origin import Origin
from eesim.live.records import plain
from eesim.live.session import Session


class LiveAgent:
    """An agent with no simulator. `eesim.open_agent` makes one.

    With a journal, each call is on disk before it returns. If it cannot be, the call raises
    `JournalError`, and the agent is as it was before. Without a journal the agent can be pickled
    between any two calls, for carrying on with the same version of eesim.
    """

    def __init__(
        self,
        runs: Runs,
        hours: float | None = None,
        journal: tuple[str | os.PathLike[str], Origin] | None = None,
    ) -> None:
        self._runs = runs
        self._lock = threading.RLock()
        self._keeper = None
        self._session: Session | None = None
        if journal is None:
            self._session = Session(runs, hours)
            return
        self._keeper = Keeper(*journal, partial(Session, runs, hours))
        try:
            self._current()
        except BaseException:
            self._keeper.journal.close()
            raise

    def __getstate__(self) -> dict[str, Any]:
        """The agent's classes can be found only once `_runs` has loaded the plugins."""
        if self._keeper is not None:
            raise TypeError("An agent with a journal cannot be pickled. Open it again by name.")
        return {"_runs": self._runs, "_keeper": None, "_session": cloudpickle.dumps(self._session)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        session = cloudpickle.loads(state["_session"])
        vars(self).update(state, _session=session, _lock=threading.RLock())

    def __enter__(self) -> "LiveAgent":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def open_questions(self) -> list[Question]:
        """Those that have had no answer, oldest first."""
        with self._lock:
            return list(self._current().unanswered.values())

    def observe(self, **readings: Any) -> bool:
        """Take in the present. False for a repeat, or a reading from before the last one.

        Args:
            readings: In the house, `time`, `indoor_c` and `outdoor_c`; and `home` and `awake` if it
                has a schedule. In a shared room, those two are lists of names. The manual has the
                optional ones.
        """
        with self._recording() as session:
            return session.observe(plain(readings))

    def ask(self, among: Collection[str] | None = None) -> Question | None:
        """A question to put to its `occupant` now, or None. Do not wait for the answer.

        In a shared room, call it until it gives None.

        Args:
            among: Those who may be asked. By default, anyone.
        """
        with self._recording() as session:
            return session.ask(among)

    def tell(self, question_id: int, reply: str | float) -> bool:
        """Learn an answer, however late, as of the last observation. False for a second answer.

        Args:
            question_id: The question's `id`.
            reply: One of its `replies`; or a number, if it has none.
        """
        with self._recording() as session:
            return session.tell(question_id, reply)

    def vote(self, reply: str, occupant: str | None = None) -> None:
        """Learn a vote on the present that nobody asked for.

        Args:
            reply: "cooler", "the same" or "warmer".
            occupant: Whose it is, in a shared room.
        """
        with self._recording() as session:
            session.vote(reply, occupant)

    def override(self, occupant: str | None = None, **wanted: float) -> None:
        """Learn that a person has taken control, because they prefer another state to this one.

        Args:
            occupant: Who it was. In a shared room, nothing is learned without a name.
            wanted: In the house, `indoor_c`.
        """
        with self._recording() as session:
            session.override(plain(wanted), occupant)

    def act(self) -> Action:
        """The `Setpoints` for now. They are taken to hold for a step, or until the next call."""
        with self._recording() as session:
            return session.act()

    def note(self, name: str, value: Any, occupant: str | None = None) -> None:
        """Keep something of your own in the journal, such as what you last sent a thermostat.

        Args:
            name: What it is. `noted` gives the latest value of that name.
            value: Anything that JSON can hold.
            occupant: Whom it is about, so that erasing them removes it.
        """
        try:
            name, value = json.loads(json.dumps([str(name), plain(value)], allow_nan=False))
        except (TypeError, ValueError) as error:
            raise InputError(f"The note '{name}' cannot be kept: {error}.") from None
        with self._recording() as session:
            session.note(name, value, occupant)

    def noted(self, name: str, occupant: str | None = None) -> Any:
        """The latest value that `note` was given under that name and person, or None."""
        with self._lock:
            return plain(self._current().notes.get((name, occupant)))

    def close(self) -> None:
        """Let another process open the journal. Nothing is lost if this is never called."""
        with self._lock:
            if self._keeper is not None:
                if self._session is not None and self._keeper.journal.is_open:
                    self._keeper.save(self._session)
                self._keeper.journal.close()

    def _current(self) -> Session:
        if self._keeper is not None:
            self._keeper.journal.require_open()
            self._session = self._session or self._keeper.restore()
        assert self._session is not None
        return self._session

    @contextmanager
    def _recording(self) -> Iterator[Session]:
        with self._lock:
            session = self._current()
            keeper = self._keeper
            if keeper is None:
                try:
                    yield session
                finally:
                    session.take_records()
                return
            self._session = None  # until the journal has caught up with it
            try:
                yield session
            except Exception:
                keeper.commit(session.take_records())
                self._session = session
                raise
            keeper.commit(session.take_records())
            self._session = session
            keeper.save(session, only_if_due=True)
