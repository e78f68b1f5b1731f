"""A plugin that notes the wall clock as each run starts and ends."""

import time

import eesim


class Stopwatch(eesim.Observer):
    """Logs seconds since 1970 at a run's first and last actions."""

    def setup(self, context: eesim.Context) -> None:
        timing = context.world.timing
        self.log, self.ends_h = context.log, (0, timing.start_h(timing.steps - 1))

    def observe(self, event: eesim.Event) -> None:
        if event.name == "acted" and event.time_h in self.ends_h:
            self.log("clock", time.time())


@eesim.hookimpl
def eesim_observers() -> dict[str, type[eesim.Observer]]:
    return {"stopwatch": Stopwatch}
