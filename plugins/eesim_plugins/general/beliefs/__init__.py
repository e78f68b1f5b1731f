"""Beliefs that suit any world, and the mathematics that beliefs share."""
