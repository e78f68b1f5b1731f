"""Any finite MDP whose rewards are unknown."""
