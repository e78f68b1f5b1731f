"""Train Stable-Baselines3's PPO for a few thousand steps through `make_vec_env`, in every way.

It needs `pip install stable-baselines3`. It checks that training runs, and measures no skill.
"""

import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecNormalize

from eesim.gym import Env, shifted

STEPS = 2048
ID = "eesim.gym:eesim/Scenario-v0"
MENU = {"warmer?": shifted("comparison", indoor_c=(2, 0)), "vote": shifted("vote", indoor_c=0)}
HOUSE = {"scenario": "household", "queries": MENU, "overrides": {"hours": 48}}
TRIALS = {"scenario": "kg-demo", "overrides": {"world.generator.count": 10, "steps": 20}}
TABULAR = {"scenario": "assistant", "overrides": {"steps": 40}}
CASES = [
    (HOUSE, ID, DummyVecEnv),
    (HOUSE, ID, SubprocVecEnv),
    (HOUSE, Env, DummyVecEnv),
    (HOUSE, Env, SubprocVecEnv),
    (TRIALS, ID, DummyVecEnv),
    (TABULAR, ID, DummyVecEnv),
]


def train(options: dict[str, Any], maker: Any, vec_env_cls: Any, scratch: Path) -> str:
    envs = make_vec_env(maker, 2, seed=0, env_kwargs=options, vec_env_cls=vec_env_cls)
    numbers = [name for name in envs.observation_space if name != "action_mask"]
    envs = VecNormalize(envs, norm_obs_keys=numbers)
    model = PPO("MultiInputPolicy", envs, n_steps=256, seed=0, device="cpu")
    before = model.policy.parameters_to_vector()
    model.learn(STEPS)
    after = torch.as_tensor(model.policy.parameters_to_vector())
    assert after.isfinite().all()
    assert not after.equal(torch.as_tensor(before))
    assert model.ep_info_buffer, "no episode ended"
    model.save(scratch / "model.zip")
    PPO.load(scratch / "model.zip", envs, device="cpu").predict(envs.reset())
    envs.close()
    return f"{model.num_timesteps} steps, {len(model.ep_info_buffer)} episodes"


def main(scratch: Path) -> None:
    torch.set_num_threads(1)
    for options in (HOUSE, TRIALS, TABULAR):
        with warnings.catch_warnings():
            # It is neither an image nor a vector. The policy flattens it.
            warnings.filterwarnings("ignore", "Your observation states has an unconventional shape")
            check_env(Env(**options))
    for options, maker, vec_env_cls in CASES:
        began = time.monotonic()
        outcome = train(options, maker, vec_env_cls, scratch)
        how = f"by {'id' if maker == ID else 'class'}, {vec_env_cls.__name__}"
        print(f"{options['scenario']}, {how}: {outcome}, {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
