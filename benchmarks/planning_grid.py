"""What `omni` loses to the planning grid, and what a finer one costs in time."""

import time

import eesim

SEED = 7
REPLICATIONS = 8


def indoors(bucket_k: float, low_c: float = 5, high_c: float = 40) -> dict:
    return {"indoor": {"low_c": low_c, "high_c": high_c, "bucket_k": bucket_k}}


QUICKSTART = {"2 K": {"bucket_k": 2}, "default": {}, "0.1 K": indoors(0.1)}
HOUSEHOLD = {"1 K": indoors(1, 14, 30), "default": {}, "0.1 K": indoors(0.1)}
WARMER = {"user.utility.preferred_c": {"uniform": [26, 28]}}
CASES = {
    "quickstart": ("quickstart", {}, QUICKSTART),
    "about 27 C": ("quickstart", WARMER, QUICKSTART),
    "about 15 C": ("quickstart", {"user.utility.preferred_c": {"uniform": [14, 16]}}, QUICKSTART),
    "narrow curves": ("quickstart", {"user.utility.width": 2}, QUICKSTART),
    "15-minute steps, 84 h": ("quickstart", {"step_minutes": 15, "hours": 84}, QUICKSTART),
    "3-hour steps": ("quickstart", {"step_minutes": 180}, QUICKSTART),
    "household": ("household", {}, HOUSEHOLD),
    "household, about 27 C": ("household", WARMER, HOUSEHOLD),
}


def reward_and_seconds(scenario: str, overrides: dict) -> tuple[float, float]:
    reward = seconds = 0.0
    for replication in range(REPLICATIONS):
        run = eesim.start(scenario, "omni", replication=replication, overrides=overrides)
        started = time.process_time()
        reward += run.play().total_reward
        seconds += time.process_time() - started
    return reward / REPLICATIONS, seconds / REPLICATIONS


if __name__ == "__main__":
    eesim.start("quickstart", "omni").play(1)  # loads the compiled code
    for name, (scenario, changes, grids) in CASES.items():
        for label, grid in grids.items():
            overrides = {"seed": SEED, "record.beliefs_every_steps": 0, "world.planning": grid}
            reward, seconds = reward_and_seconds(scenario, overrides | changes)
            print(f"{name}, {label}: {reward:.2f}, in {seconds:.2f} s a run", flush=True)
